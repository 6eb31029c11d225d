#pragma once

#include <optional>

#include "cluster/snapshot.hpp"

namespace nodesmith::controller {

// While the load grows, each small batch of pods would get small nodes of its own, which lose much of their
// price to daemons and take evictions to merge. This gives the snapshot's problem with a rule that each new
// node has room to spare, for about what will soon come. None if no pool is growing.
//
// `growth` is in Size::weight() an hour. The pods that were made after `since` show where and in what shape.
[[nodiscard]] std::optional<Problem> with_room_for_growth(const Snapshot& snapshot, double growth,
                                                          Time since);

}  // namespace nodesmith::controller
