#pragma once

#include <span>
#include <vector>

#include "model/pod.hpp"

namespace nodesmith::controller {

// The order in which a ReplicaSet should lose its pods, as positions in `nodes`, which has the labels of each
// pod's node, the pod that had best go first. However many of the order are deleted, the rest are as well
// spread and kept apart as the pods' rules ask, or no worse than before.
//
// The order has the first `wanted` that are safe to lose, and then as many as it can of those marked
// `listed`.
[[nodiscard]] std::vector<Index> victim_order(const PodShape& shape, std::span<const Labels* const> nodes,
                                              std::size_t wanted, const std::vector<bool>& listed,
                                              bool keep_apart);

}  // namespace nodesmith::controller
