#pragma once

#include <cstdint>

#include "solver/gate/cluster.hpp"
#include "solver/util/pace.hpp"

namespace nodesmith::solver {

inline constexpr std::int64_t kMostPodsToSearchExhaustively = 40;

// Branch and bound over the ways to group pods on nodes; the order of placement is searched last, for each
// grouping that would be an improvement. Replaces `best` with anything better that it finds within `steps`.
// Returns whether the search was complete, so that `best` is optimal.
bool search_exhaustively(Cluster& best, std::int64_t steps, const Pace& pace);

}  // namespace nodesmith::solver
