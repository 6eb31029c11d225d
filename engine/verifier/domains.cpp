#include "verifier/domains.hpp"

#include <algorithm>
#include <utility>

namespace nodesmith::verifier {
namespace {

// A node that lacks the key of any required constraint counts for none of them.
Wishes spread_keys_of(const PodShape& shape) {
  Wishes wishes;
  for (const SpreadConstraint& spread : shape.spreads) {
    if (spread.required) wishes.keys.insert(spread.topology_key);
  }
  return wishes;
}

}  // namespace

bool SpreadDomains::Filter::admits(const Host& host) const {
  const auto is_there = [&](const std::string& needed) { return host.labels.contains(needed); };
  const auto is_met = [&](const NodeTerms& terms) { return any_matches(terms, host.labels, host.name); };
  return std::ranges::all_of(wishes.keys, is_there) && std::ranges::all_of(wishes.terms, is_met) &&
         (!honor_taints || barring_taint(tolerations, host.taints) == nullptr);
}

const EligibleNodes& SpreadDomains::nodes_for(const PodShape& shape, const SpreadConstraint& spread) {
  Filter wanted{
      .key = spread.topology_key, .wishes = spread_keys_of(shape), .honor_taints = spread.honor_taints};
  if (spread.honor_node_affinity) wanted.wishes.add_node_selection(shape);
  if (spread.honor_taints) wanted.tolerations = shape.tolerations;
  const auto [entry, is_new] = known_.try_emplace(std::move(wanted));
  auto& [filter, nodes] = *entry;
  if (!is_new) return nodes;
  for (const Host& host : audit_.hosts) {
    nodes.includes.push_back(filter.admits(host));
    if (nodes.includes.back() && filter.key != label::kHostname)
      nodes.values.insert(host.labels.get(filter.key));
  }
  return nodes;
}

bool SpreadDomains::could_open_another(const PodShape& shape, const SpreadConstraint& spread) {
  const std::set<std::string>& open = nodes_for(shape, spread).values;
  Wishes wishes = spread_keys_of(shape);
  wishes.add_node_selection(shape);
  Load pod;
  pod.add(shape);
  for (Index at = 0; at < audit_.problem.pools.size(); ++at) {
    const NodePool& pool = audit_.problem.pools[at];
    if (pool.replicas || barring_taint(shape.tolerations, pool.taints) != nullptr) continue;
    Prospects& prospects = prospects_.of(at, wishes);
    for (Index type = 0; type < pool.catalog->types.size(); ++type) {
      for (const Prospect& prospect : prospects.of_type(type)) {
        const std::string* value = prospect.values.find(spread.topology_key);
        if (value != nullptr && !open.contains(*value) &&
            fits(pod, pool.catalog->types[type], prospect, audit_.options.headroom_percent))
          return true;
      }
    }
  }
  return false;
}

}  // namespace nodesmith::verifier
