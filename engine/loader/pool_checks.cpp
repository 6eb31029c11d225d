#include "loader/pool_checks.hpp"

#include <algorithm>
#include <cassert>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/source.hpp"

namespace nodesmith {
namespace {

using Strings = std::vector<std::string>;

// Calls `visit` with each type's labels and each distinct set of an offering's.
void for_each_labelling(const Catalog& catalog, auto visit) {
  std::set<const Requirements*> seen;
  for (const InstanceType& type : catalog.types) {
    visit(type.labels);
    for (const Offering& offering : type.offerings) {
      if (seen.insert(offering.requirements.get()).second) visit(*offering.requirements);
    }
  }
}

// Sorted.
Strings keys_of(const Catalog& catalog) {
  std::set<std::string_view> keys(catalog.free_keys.begin(), catalog.free_keys.end());
  for_each_labelling(catalog, [&keys](const Requirements& labels) {
    for (const auto& [key, values] : labels) keys.insert(key);
  });
  return {keys.begin(), keys.end()};
}

Strings values_of(const Catalog& catalog, std::string_view key) {
  std::set<std::string> all;
  for_each_labelling(catalog, [&](const Requirements& labels) {
    const ValueSet* values = labels.find(key);
    if (values != nullptr && values->is_finite())
      all.insert(values->listed().begin(), values->listed().end());
  });
  return {all.begin(), all.end()};
}

bool can_launch(const Requirements& wanted, const Catalog& catalog) {
  return std::ranges::any_of(catalog.types, [&](const InstanceType& type) {
    const auto serves = [&](const Offering& offering) {
      return offering.available && wanted.overlaps(*offering.requirements);
    };
    return wanted.overlaps(type.labels) && std::ranges::any_of(type.offerings, serves);
  });
}

// A minimal set of requirements that no offering meets, found by deletion: each is dropped if the rest still
// conflict.
Requirements smallest_conflict(const Requirements& all, const Catalog& catalog) {
  Requirements conflict = all;
  for (const auto& [spared, unused] : all) {
    Requirements rest;
    for (const auto& [key, values] : conflict) {
      if (key != spared) rest.add(key, values);
    }
    if (!can_launch(rest, catalog)) conflict = std::move(rest);
  }
  return conflict;
}

// What to add when a single requirement is the whole conflict.
std::string hint_for(std::string_view key, const ValueSet& wanted, const Catalog& catalog) {
  constexpr std::size_t kMostListed = 8;
  const Strings known = values_of(catalog, key);
  if (std::ranges::any_of(known, [&](const std::string& value) { return wanted.allows(value); })) {
    return "; those that match are unavailable in these zones or with this NodeClass";
  }
  const bool few = !known.empty() && known.size() <= kMostListed;
  std::string listing = few ? concat("; the catalog has ", join(known, ", ")) : "";
  if (!wanted.is_finite() || (few && key == label::kZone)) return listing;
  for (const std::string& value : wanted.listed()) {
    if (std::string hint = suggestion(value, known); !hint.empty()) return hint;
  }
  return listing;
}

void check_has_offerings(const NodePool& pool, const SourceLocation& location, Notices& notices) {
  const Catalog& catalog = *pool.catalog;
  // A pool that contradicts itself, or has no catalog, has been told so already.
  const auto contradicts = [](const auto& entry) { return entry.second.is_empty(); };
  if (catalog.types.empty() || std::ranges::any_of(pool.requirements, contradicts)) return;
  if (can_launch(pool.requirements, catalog)) return;
  const Requirements conflict = smallest_conflict(pool.requirements, catalog);
  Strings parts;
  for (const auto& [key, values] : conflict) parts.push_back(describe(key, values));
  std::string text = concat("can launch nothing: the catalog ", catalog.name, " has no available offering");
  if (!parts.empty()) text += concat(" with ", join(parts, " and "));
  if (parts.size() == 1) text += hint_for(conflict.begin()->first, conflict.begin()->second, catalog);
  notices.warn("NodePools without offerings", location, text);
}

// A key that the catalog does not decide is a custom label: the pool's nodes get it, whatever their type.
void check_keys(const NodePool& pool, const Strings& known, const SourceLocation& location,
                Notices& notices) {
  for (const auto& [key, values] : pool.requirements) {
    if (key == node_class_label(pool.node_class) || key.ends_with("nodeclass") ||
        std::ranges::binary_search(known, key))
      continue;
    const auto is_its = [&](const CatalogSource* source) {
      return key.starts_with(source->facts.label_prefix);
    };
    const bool of_provider = std::ranges::any_of(catalog_sources(), is_its);
    const std::string hint = suggestion(key, known);
    if (hint.empty() && (!of_provider || values.allows_absent())) continue;
    notices.warn("requirements that select nothing", location,
                 concat(key, " rules out no type, since the catalog ", pool.catalog->name,
                        " has no such label", hint));
  }
}

void add_unpriced(const NodePool& pool, std::set<std::string>& names) {
  for (const InstanceType& type : pool.catalog->types) {
    if (!type.offerings.empty() && std::ranges::none_of(type.offerings, &Offering::priced) &&
        pool.requirements.overlaps(type.labels))
      names.insert(type.name);
  }
}

bool needs_dedicated(const Requirements& requirements) {
  const ValueSet* tenancy = requirements.find(aws::kTenancyLabel);
  return tenancy != nullptr && tenancy->allows(aws::kDedicatedTenancy) &&
         !tenancy->allows(aws::kDefaultTenancy);
}

void check_tenancy(const Problem& problem, Notices& notices) {
  const auto on_ec2 = [](const NodePool& pool) {
    return pool.catalog->default_labels.contains(aws::kTenancyLabel);
  };
  const auto pod_needs = [](const PodShape& shape) {
    return needs_dedicated(shape.node_selector) || std::ranges::any_of(shape.required_terms, needs_dedicated);
  };
  if (std::ranges::none_of(problem.pools, on_ec2)) return;
  if (std::ranges::any_of(problem.pools, needs_dedicated, &NodePool::requirements) ||
      std::ranges::any_of(problem.shapes, pod_needs)) {
    notices.warn("tenancies", {}, "dedicated instances are priced as shared ones; they cost more");
  }
}

}  // namespace

void check_pools(const Problem& problem, std::span<const SourceLocation> locations, Notices& notices) {
  assert(locations.size() == problem.pools.size());
  std::map<const Catalog*, Strings> keys;
  std::set<std::string> unpriced;
  for (std::size_t index = 0; index < problem.pools.size(); ++index) {
    const NodePool& pool = problem.pools[index];
    const auto [known, is_new] = keys.try_emplace(pool.catalog.get());
    if (is_new) known->second = keys_of(*pool.catalog);
    if (!pool.catalog->types.empty()) check_keys(pool, known->second, locations[index], notices);
    check_has_offerings(pool, locations[index], notices);
    add_unpriced(pool, unpriced);
  }
  if (!unpriced.empty()) {
    notices.assume("types without a price", {},
                   concat("types without a known price are never launched: ",
                          list_some(Strings(unpriced.begin(), unpriced.end()))));
  }
  check_tenancy(problem, notices);
}

}  // namespace nodesmith
