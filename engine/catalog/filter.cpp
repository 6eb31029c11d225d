#include "catalog/filter.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <iterator>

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

Catalog filter_catalog(const Catalog& catalog, const CatalogFilter& filter) {
  Catalog kept{.name = catalog.name,
               .price_note = catalog.price_note,
               .free_keys = catalog.free_keys,
               .default_labels = catalog.default_labels,
               .estimated_spot_prices = catalog.estimated_spot_prices};
  for (const InstanceType& type : catalog.types) {
    if (!passes(type, filter)) continue;
    std::vector<Offering> offerings;
    std::ranges::copy_if(type.offerings, std::back_inserter(offerings),
                         [&](const Offering& offering) { return passes(catalog, type, offering, filter); });
    if (!offerings.empty()) kept.types.emplace_back(type).offerings = std::move(offerings);
  }
  return kept;
}

}  // namespace nodesmith
