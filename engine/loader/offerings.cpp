#include "loader/offerings.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "document/parse.hpp"
#include "manifests/values.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {

Requirements parse_requirements(const Source& source) {
  Notices notices;
  Requirements all;
  for (const Document& document : parse_documents(source))
    all.add(read_requirements(document.root(), LabelDialect::kKarpenter, notices));
  for (const Notice& notice : notices.list()) throw InputError(notice.location, notice.text);
  return all;
}

Catalog filter_offerings(const NodePool& pool, CatalogFilter filter) {
  Catalog kept = *pool.catalog;
  filter.labels.add(pool.requirements);
  // Where a type is silent, a node takes what its pool allows, as it does for a free key.
  for (const auto& [key, values] : pool.requirements) kept.free_keys.push_back(key);
  std::ranges::sort(kept.free_keys);
  return filter_catalog(std::move(kept), filter);
}

Problem with_added_costs(Problem problem, const std::vector<std::vector<double>>& costs) {
  for (std::size_t at = 0; at < problem.pools.size(); ++at) {
    NodePool& pool = problem.pools[at];
    auto repriced = std::make_shared<Catalog>(*pool.catalog);
    std::size_t next = 0;
    for (const InstanceType& kept : filter_offerings(pool, {.available_only = true}).types) {
      std::vector<Offering>& own =
          std::ranges::find(repriced->types, kept.name, &InstanceType::name)->offerings;
      auto same = own.begin();
      for (const Offering& offering : kept.offerings) {
        same = std::find_if(same, own.end(), [&](const Offering& each) {
          return each.available && each.requirements == offering.requirements;
        });
        if (same == own.end()) throw std::logic_error("a filter has changed an offering of " + kept.name);
        same->price = std::clamp(same->price + costs.at(at).at(next++), 0.0, kMostPrice);
        ++same;
      }
    }
    pool.catalog = std::move(repriced);
  }
  return problem;
}

void restore_prices(const Problem& original, Plan& plan) {
  plan.objective = {std::exchange(plan.hourly_cost, 0), std::exchange(plan.lower_bound, 0)};
  for (NewNode& node : plan.new_nodes) {
    Launch launch = *node.launch;
    launch.price =
        original.pools[launch.pool].catalog->types[launch.instance_type].offerings[launch.offering].price;
    plan.hourly_cost += launch.price;
    node.launch = std::make_shared<const Launch>(std::move(launch));
  }
}

std::vector<std::string> known_values(const Problem& problem, const std::string& key) {
  std::set<std::string> all;
  std::set<const Catalog*> seen;
  for (const NodePool& pool : problem.pools) {
    if (!seen.insert(pool.catalog.get()).second) continue;
    for (const InstanceType& type : pool.catalog->types) {
      for (const Offering& offering : type.offerings) {
        const ValueSet* values = label_values(type, offering, key);
        if (values != nullptr && values->is_finite())
          all.insert(values->listed().begin(), values->listed().end());
      }
    }
  }
  for (const Node& node : problem.nodes) {
    if (const std::string* value = node.labels.find(key)) all.insert(*value);
  }
  return {all.begin(), all.end()};
}

}  // namespace nodesmith
