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

// A new node repeats a stable key's value under the deprecated one.
Wishes wishes_for_new_node(const PodShape& shape) {
  Wishes wishes;
  const Wishes as_written = spread_keys_of(shape);
  for (const std::string& key : as_written.keys) wishes.keys.emplace(stable_key(key));
  wishes.add_node_selection(shape);
  return wishes;
}

bool leaves_room_for(const NodePool& pool, const Resources& used, const InstanceType& type) {
  return std::ranges::all_of(pool.limits, [&](const auto& limit) {
    const auto& [name, most] = limit;
    return used.get(name) + (name == resource::kNodes ? 1 : type.capacity.get(name)) <= most;
  });
}

bool has_reserved_capacity(const InstanceType& type) {
  return std::ranges::any_of(type.offerings, [](const Offering& offering) {
    return offering.available && !offering.reservation_id.empty() && offering.reservation_count > 0;
  });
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
    if (nodes.includes.back()) nodes.values.insert(host.labels.get(filter.key));
  }
  return nodes;
}

bool SpreadDomains::could_open_another(const PodShape& shape, const SpreadConstraint& spread) {
  const std::set<std::string>& open = nodes_for(shape, spread).values;
  const Wishes wishes = wishes_for_new_node(shape);
  Load pod;
  pod.add(shape);
  for (Index at = 0; at < audit_.problem.pools.size(); ++at) {
    const NodePool& pool = audit_.problem.pools[at];
    if (pool.replicas || barring_taint(shape.tolerations, pool.taints) != nullptr) continue;
    Prospects& prospects = prospects_.of(at, wishes);
    for (Index type = 0; type < pool.catalog->types.size(); ++type) {
      for (const Prospect& prospect : prospects.of_type(type)) {
        const std::string* value = prospect.values.find(stable_key(spread.topology_key));
        if (value != nullptr && !open.contains(*value) &&
            fits(pod, pool.catalog->types[type], prospect, audit_.options.headroom_percent))
          return true;
      }
    }
  }
  return false;
}

bool SpreadDomains::could_launch_for(const PodShape& shape) {
  Wishes wishes = wishes_for_new_node(shape);
  for (const Volume& volume : shape.volumes) wishes.add(volume.reachable_from);
  for (const AffinityTerm& term : shape.affinity) wishes.keys.emplace(stable_key(term.topology_key));
  if (shape.ratio) {
    std::vector<std::string> values;
    for (const auto& [value, share] : shape.ratio->shares) values.push_back(value);
    wishes.add({Requirements{{shape.ratio->key, Operator::kIn, values}}});
  }
  Wishes paid = wishes;
  paid.add({Requirements{
      {std::string(label::kCapacityType), Operator::kNotIn, {std::string(capacity_type::kReserved)}}}});
  Load pod;
  pod.add(shape);
  for (Index at = 0; at < audit_.problem.pools.size(); ++at) {
    const NodePool& pool = audit_.problem.pools[at];
    if (pool.replicas || barring_taint(shape.tolerations, pool.taints) != nullptr) continue;
    const Resources used = pool.limits.empty() ? Resources() : existing_capacity(audit_.problem, pool);
    for (Index number = 0; number < pool.catalog->types.size(); ++number) {
      const InstanceType& type = pool.catalog->types[number];
      if (!leaves_room_for(pool, used, type)) continue;
      const auto holds = [&](const Prospect& way) {
        return fits(pod, type, way, audit_.options.headroom_percent);
      };
      if (std::ranges::any_of(prospects_.of(at, has_reserved_capacity(type) ? wishes : paid).of_type(number),
                              holds))
        return true;
    }
  }
  return false;
}

}  // namespace nodesmith::verifier
