#pragma once

#include "model/plan.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// A plan in the solver's terms again.
struct RestoredPlan {
  PlacementState state;
  IndexedVector<PodIndex, ClassIndex> class_of_pod;  // None for a running pod.
  IndexedVector<PodIndex, HostIndex> host_of_pod;    // None for a running or an unschedulable pod.
};

// Throws std::invalid_argument if the plan is not one of this problem.
[[nodiscard]] RestoredPlan restore(const Compiled& compiled, const Plan& plan);

// What is left of a plan when its placement order is replayed. Its indices must be those of this problem.
[[nodiscard]] PlacementState valid_part_of(const Compiled& compiled, const Plan& plan);

}  // namespace nodesmith::solver
