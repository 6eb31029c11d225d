#include "solver/compile/min_values.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// A key that offerings decide, such as the zone, is checked before a node is pinned to one value of it.
std::vector<std::string> values_offered(const NodePool& pool, const InstanceType& type,
                                        const std::string& key) {
  const ValueSet* allowed = pool.requirements.find(key);
  std::vector<std::string> found;
  bool offerings_decide = false;
  for (const Offering& offering : type.offerings) {
    const ValueSet* values = offering.requirements->find(key);
    if (values == nullptr) continue;
    offerings_decide = true;
    if (!offering.available || !values->is_finite() || !pool.requirements.overlaps(*offering.requirements))
      continue;
    for (const std::string& value : values->listed()) {
      if (allowed == nullptr || allowed->allows(value)) found.push_back(value);
    }
  }
  const ValueSet* own = type.labels.find(key);
  return !offerings_decide && own != nullptr && own->is_finite() ? own->listed() : found;
}

bool meets(const Compiled& compiled, const MinValues& rule, const SiteSet& sites, AmountSpan load) {
  ValueCount count(rule);
  std::vector<Index> seen_lists;
  for (const SiteIndex site : sites) {
    if (std::ranges::count(seen_lists, compiled.site(site).offering_list) > 0) continue;
    seen_lists.push_back(compiled.site(site).offering_list);
    const OfferingList& offerings = compiled.offerings_at(site);
    // The most expensive types are the likeliest to hold the load.
    for (auto entry = static_cast<Index>(offerings.entries.size()); entry-- > 0;) {
      if (fits(load, compiled.available(offerings, entry)) && count.add(offerings.entries[entry].type) &&
          count.is_enough())
        return true;
    }
  }
  return count.is_enough();
}

}  // namespace

std::vector<MinValues> read_min_values(const NodePool& pool) {
  std::vector<MinValues> rules;
  for (const auto& [key, least] : pool.min_values) {
    MinValues& rule = rules.emplace_back(MinValues{key, least});
    Interner<std::string> values;
    for (const InstanceType& type : pool.catalog->types) {
      std::vector<Index>& numbers = rule.values_of_type.emplace_back();
      for (const std::string& value : values_offered(pool, type, key))
        numbers.push_back(values.intern(value));
    }
  }
  return rules;
}

bool ValueCount::add(Index type) {
  const std::size_t before = seen_.size();
  for (const Index value : rule_->values_of_type[type]) {
    if (!is_enough() && std::ranges::find(seen_, value) == seen_.end()) seen_.push_back(value);
  }
  return seen_.size() > before;
}

bool meets_min_values(const Compiled& compiled, Index pool, const SiteSet& sites, AmountSpan load) {
  return std::ranges::all_of(compiled.nodes.min_values[pool], [&](const MinValues& rule) {
    return meets(compiled, rule, sites & compiled.nodes.sites_of_pool[pool], load);
  });
}

}  // namespace nodesmith::solver
