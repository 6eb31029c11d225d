#pragma once

#include "model/pod.hpp"

namespace nodesmith::solver {

// How many of a workload's `pods` each value should have: the split nearest to the shares. A value that
// already runs more than that keeps its pods and gets no entry, and the others split the rest.
[[nodiscard]] SortedMap<int> ratio_targets(SortedMap<int> shares, int pods, const SortedMap<int>& running);

}  // namespace nodesmith::solver
