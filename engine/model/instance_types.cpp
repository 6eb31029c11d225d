#include "model/instance_types.hpp"

#include <algorithm>

namespace nodesmith {

void set_resource(InstanceType& type, std::string_view name, Amount amount) {
  if (name.starts_with(kAttachLimitPrefix)) {
    type.attach_limits[name.substr(kAttachLimitPrefix.size())] = amount;
    return;
  }
  if (name.starts_with(resource::kHugepagesPrefix) && type.allocatable.contains(resource::kMemory)) {
    Amount& memory = type.allocatable[resource::kMemory];
    const Amount left =
        std::min(memory + type.capacity.get(name) - amount, type.capacity.get(resource::kMemory));
    memory = std::max(left, std::min<Amount>(memory, 0));
  }
  type.capacity[name] = amount;
  type.allocatable[name] = amount;
}

void withdraw_if_overdrawn(InstanceType& type) {
  for (const auto& [name, capacity] : type.capacity) {
    if (type.allocatable.get(name) >= 0) continue;
    type.allocatable[name] = 0;
    for (Offering& offering : type.offerings) offering.available = false;
  }
}

const ValueSet* label_values(const InstanceType& type, const Offering& offering, std::string_view key) {
  const ValueSet* values = offering.requirements->find(key);
  return values != nullptr ? values : type.labels.find(key);
}

bool has_labels(const InstanceType& type, const Offering& offering, const Labels& labels) {
  return std::ranges::all_of(labels, [&](const auto& entry) {
    const ValueSet* values = label_values(type, offering, entry.first);
    return values != nullptr && values->allows(entry.second);
  });
}

bool is_estimate(const Catalog& catalog, const Offering& offering) {
  const ValueSet* capacity = offering.requirements->find(label::kCapacityType);
  return offering.estimated ||
         (catalog.estimated_spot_prices && capacity != nullptr && capacity->allows(capacity_type::kSpot));
}

const InstanceType* find_type(const Catalog& catalog, std::string_view name) {
  const auto at = std::ranges::find(catalog.types, name, &InstanceType::name);
  return at != catalog.types.end() ? &*at : nullptr;
}

bool may_be(const Labels& labels, const Offering& offering) {
  return std::ranges::all_of(*offering.requirements, [&](const auto& entry) {
    const std::string* value = labels.find(entry.first);
    return value == nullptr || entry.second.allows(*value);
  });
}

std::set<double> possible_prices(const Labels& labels, const InstanceType& type) {
  std::set<double> prices;
  for (const Offering& offering : type.offerings) {
    if (offering.priced && may_be(labels, offering)) prices.insert(offering.price);
  }
  return prices;
}

}  // namespace nodesmith
