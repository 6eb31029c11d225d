#include "catalog/filter.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

bool passes(const InstanceType& type, const CatalogFilter& filter) {
  const auto names_it = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), type.name.c_str(), 0) == 0;
  };
  const auto has = [&](const auto& least) { return type.capacity.get(least.first) >= least.second; };
  return (filter.names.empty() || std::ranges::any_of(filter.names, names_it)) &&
         std::ranges::all_of(filter.least_capacity, has);
}

bool passes(const Catalog& catalog, const InstanceType& type, const Offering& offering,
            const CatalogFilter& filter) {
  if (filter.available_only && !offering.available) return false;
  if (filter.most_price && (!offering.priced || offering.price > *filter.most_price)) return false;
  return may_meet(catalog, type, offering, filter.labels);
}

}  // namespace

bool may_meet(const Catalog& catalog, const InstanceType& type, const Offering& offering,
              const Requirements& labels) {
  return std::ranges::all_of(labels, [&](const auto& entry) {
    const auto& [key, wanted] = entry;
    if (const ValueSet* values = label_values(type, offering, key)) return values->overlaps(wanted);
    return wanted.allows_absent() ||
           (!wanted.is_empty() && std::ranges::binary_search(catalog.free_keys, key));
  });
}

Catalog filter_catalog(Catalog catalog, const CatalogFilter& filter) {
  std::erase_if(catalog.types, [&](const InstanceType& type) { return !passes(type, filter); });
  for (InstanceType& type : catalog.types)
    std::erase_if(type.offerings,
                  [&](const Offering& offering) { return !passes(catalog, type, offering, filter); });
  std::erase_if(catalog.types, [](const InstanceType& type) { return type.offerings.empty(); });
  return catalog;
}

}  // namespace nodesmith
