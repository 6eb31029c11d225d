#pragma once

#include <cstdint>

#include "solver/deadline.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

inline constexpr std::int64_t kMostPodsToSearchExhaustively = 40;

// Branch and bound over the ways to group pods on nodes; the order of placement is searched last, for each
// grouping that would be an improvement. Replaces `best` with anything better that it finds within `steps`.
// Returns whether the search was complete, so that `best` is optimal.
bool search_exhaustively(PlacementState& best, std::int64_t steps, const Deadline& deadline);

// For when that runs out of steps: tries to place more of one class at a time, and gives up on the other pods
// that wait. One hopeless class can otherwise use up all the steps.
void search_for_each_waiting_class(PlacementState& best, std::int64_t steps, const Deadline& deadline);

}  // namespace nodesmith::solver
