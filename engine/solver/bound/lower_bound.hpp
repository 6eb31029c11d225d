#pragma once

#include "solver/deadline.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// No valid plan that places the same pods pays less for its new nodes, those of static pools aside. With a
// time limit, the time goes into a tighter bound.
[[nodiscard]] double lower_bound(const PlacementState& state, const Deadline& deadline);

}  // namespace nodesmith::solver
