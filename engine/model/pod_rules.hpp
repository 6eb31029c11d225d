#pragma once

#include <cstdint>
#include <functional>

#include "model/pod.hpp"

// Which fields of a PodShape bear on which question. The answers name every field, so a new one does not
// compile until it has been thought about here.
namespace nodesmith {

// Whether the two ask the same of a node's labels and taints. If so, they have the same hash.
[[nodiscard]] bool have_same_node_constraints(const PodShape& a, const PodShape& b);
[[nodiscard]] std::uint64_t hash_of_node_constraints(const PodShape& shape);

enum class RulesCounted : std::uint8_t { kHard, kAll };

// The selectors of its rules on other pods.
void for_each_selector(const PodShape& shape, RulesCounted counted,
                       const std::function<void(const PodSelector&)>& visit);
// Whether a spread, an affinity or an anti-affinity of either selects the other.
[[nodiscard]] bool have_rule_between(const PodShape& a, const PodShape& b, RulesCounted counted);
[[nodiscard]] bool have_conflicting_ports(const PodShape& a, const PodShape& b);

}  // namespace nodesmith
