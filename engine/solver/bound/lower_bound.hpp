#pragma once

#include "solver/deadline.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// No valid plan that places the same pods pays less for its new nodes, those of static pools aside. With a
// time limit, the time goes into a tighter bound.
[[nodiscard]] double lower_bound(const PlacementState& state, const Deadline& deadline);
// The same for so many pods of each class. It stops when it is close to `price`.
[[nodiscard]] double lower_bound(const Compiled& compiled, std::span<const int> placed, double price,
                                 const Deadline& deadline);

}  // namespace nodesmith::solver
