#pragma once

#include <vector>

#include "model/plan.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// A plan in the solver's terms again.
struct RestoredPlan {
  PlacementState state;
  std::vector<Index> class_of_pod;  // By Problem::pods; none for a running pod.
  std::vector<Index> host_of_pod;   // None for a running or an unschedulable pod.
};

// Throws std::invalid_argument if the plan is not one of this problem.
[[nodiscard]] RestoredPlan restore(const Compiled& compiled, const Plan& plan);

}  // namespace nodesmith::solver
