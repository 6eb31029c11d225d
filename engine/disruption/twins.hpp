#pragma once

#include <optional>

#include "disruption/move.hpp"
#include "disruption/state.hpp"

namespace nodesmith::disruption {

// One move may remove a node, and a later one launch its twin. This keeps the node in place of that launch,
// where the twin would hold the like of all its pods. None if there is no such pair. The result needs a walk
// to show that it is valid.
[[nodiscard]] std::optional<Change> without_twins(const Problem& problem, Change change,
                                                  const Options& options);

}  // namespace nodesmith::disruption
