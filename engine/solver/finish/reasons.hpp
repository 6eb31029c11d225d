#pragma once

#include <vector>

#include "model/plan.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// The pods that still wait, which are the last of each class, grouped by the reason.
[[nodiscard]] std::vector<UnschedulablePods> unschedulable_pods(const PlacementState& state);

}  // namespace nodesmith::solver
