#pragma once

#include <string_view>

#include "model/node.hpp"

namespace nodesmith::solver {

// No valid name, so no requirement lists it: the hostname of a node that is not launched yet.
inline constexpr std::string_view kUnbornName = "(new node)";

// The values that a node launched from this offering may have for a label.
// `offerings_decide`: some offering of the catalog has the key, so one that lacks it has no such label.
[[nodiscard]] inline ValueSet possible_values(std::string_view key, const NodePool& pool,
                                              const InstanceType& type, const Requirements& offering,
                                              bool offerings_decide) {
  if (key == label::kHostname || key == label::kNodeName) return ValueSet::only(kUnbornName);
  const ValueSet* of_pool = pool.requirements.find(key);
  const ValueSet* of_type = type.labels.find(key);
  const ValueSet* of_offering = offering.find(key);
  const bool given = of_type != nullptr || of_offering != nullptr ||
                     (of_pool != nullptr && !offerings_decide) ||
                     std::ranges::binary_search(pool.catalog->free_keys, key);
  ValueSet values = given ? ValueSet() : ValueSet(Operator::kDoesNotExist, {});
  for (const ValueSet* source : {of_offering, of_type, of_pool}) {
    if (source != nullptr) values.intersect(*source);
  }
  return values;
}

}  // namespace nodesmith::solver
