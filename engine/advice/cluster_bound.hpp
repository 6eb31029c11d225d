#pragma once

#include "disruption/consolidate.hpp"

namespace nodesmith::advice {

// No set of nodes that holds the pods which `result` places, and keeps every node that a blocker keeps, has
// lower prices. It counts all priced nodes, managed or not. A stop request or the time limit only weakens it.
//
// Blocked nodes count in full, and offer their spare room. The pods of the others are planned afresh, and may
// have any number of nodes like those that run now as well as what the pools offer. A running pod may break a
// rule and stay, so the plan keeps only rules that the running pods are seen to keep.
[[nodiscard]] double cluster_lower_bound(const Problem& problem, const disruption::Consolidation& result,
                                         const disruption::Options& options);

}  // namespace nodesmith::advice
