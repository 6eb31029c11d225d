#pragma once

#include "model/plan.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// Names the nodes and the pods of a state that came out of a replay. Leaves the bound and the time at 0.
[[nodiscard]] Plan to_plan(const PlacementState& state);

}  // namespace nodesmith::solver
