#pragma once

#include <vector>

#include "controller/policy/policy.hpp"

namespace nodesmith::controller {

// Ranks `nodes` by how much each would save for the little that must leave it, and chooses the first few.
[[nodiscard]] EmptyingOrder emptying_order_of(const ClusterView& view, std::vector<NodeIndex> nodes);

}  // namespace nodesmith::controller
