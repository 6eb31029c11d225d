#pragma once

#include <map>

#include "disruption/move.hpp"
#include "model/problem.hpp"

namespace nodesmith::disruption {

// The pods of nodes that are being deleted have first call on the room that there is. For each that fits on
// another node, this appends a pod that holds its room there and that no rule selects. Returns, for each such
// node, one whose pods it awaits.
[[nodiscard]] std::map<NodeIndex, NodeIndex> reserve_for_draining_nodes(Problem& problem,
                                                                        const Options& options);

}  // namespace nodesmith::disruption
