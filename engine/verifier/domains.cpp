#include "verifier/domains.hpp"

#include <algorithm>
#include <utility>

namespace nodesmith::verifier {
namespace {

// A node that lacks the key of any required constraint counts for none of them.
NewNodeConstraints spread_keys_of(const PodShape& shape) {
  NewNodeConstraints constraints;
  for (const SpreadConstraint& spread : shape.spreads) {
    if (spread.required) constraints.keys.insert(spread.topology_key);
  }
  return constraints;
}

// A new node repeats a stable key's value under the deprecated one.
NewNodeConstraints constraints_for_new_node(const PodShape& shape) {
  NewNodeConstraints constraints;
  const NewNodeConstraints as_written = spread_keys_of(shape);
  for (const std::string& key : as_written.keys) constraints.keys.emplace(stable_key(key));
  constraints.add_node_selection(shape);
  return constraints;
}

bool is_within_limits(const NodePool& pool, const Resources& used, const InstanceType& type) {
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

bool SpreadDomains::Eligibility::admits(const AuditedHost& host) const {
  const auto is_there = [&](const std::string& needed) { return host.labels.contains(needed); };
  const auto is_met = [&](const NodeTerms& terms) { return any_matches(terms, host.labels, host.name); };
  return std::ranges::all_of(constraints.keys, is_there) && std::ranges::all_of(constraints.terms, is_met) &&
         (!honor_taints || barring_taint(tolerations, host.taints) == nullptr);
}

const EligibleNodes& SpreadDomains::nodes_for(const PodShape& shape, const SpreadConstraint& spread) {
  Eligibility wanted{
      .key = spread.topology_key, .constraints = spread_keys_of(shape), .honor_taints = spread.honor_taints};
  if (spread.honor_node_affinity) wanted.constraints.add_node_selection(shape);
  if (spread.honor_taints) wanted.tolerations = shape.tolerations;
  const auto [entry, is_new] = known_.try_emplace(std::move(wanted));
  auto& [eligibility, nodes] = *entry;
  if (!is_new) return nodes;
  for (const AuditedHost& host : audit_.hosts) {
    nodes.includes.push_back(eligibility.admits(host));
    if (nodes.includes.back()) nodes.values.insert(host.labels.get(eligibility.key));
  }
  return nodes;
}

bool SpreadDomains::could_open_another(const PodShape& shape, const SpreadConstraint& spread) {
  const std::set<std::string>& open = nodes_for(shape, spread).values;
  const NewNodeConstraints constraints = constraints_for_new_node(shape);
  PodUsage pod;
  pod.add(shape);
  for (Index at = 0; at < audit_.problem.pools.size(); ++at) {
    const NodePool& pool = audit_.problem.pools[at];
    if (pool.replicas || barring_taint(shape.tolerations, pool.taints) != nullptr) continue;
    PossibleNodes& possible = possible_.of(at, constraints);
    for (Index type = 0; type < pool.catalog->types.size(); ++type) {
      for (const PossibleNode& way : possible.of_type(type)) {
        const std::string* value = way.values.find(stable_key(spread.topology_key));
        if (value != nullptr && !open.contains(*value) &&
            fits(pod, pool.catalog->types[type], way, audit_.options.headroom_percent))
          return true;
      }
    }
  }
  return false;
}

bool SpreadDomains::could_launch_for(const PodShape& shape) {
  NewNodeConstraints constraints = constraints_for_new_node(shape);
  for (const Volume& volume : shape.volumes) constraints.add(volume.reachable_from);
  for (const AffinityTerm& term : shape.affinity) constraints.keys.emplace(stable_key(term.topology_key));
  if (shape.ratio) {
    std::vector<std::string> values;
    for (const auto& [value, share] : shape.ratio->shares) values.push_back(value);
    constraints.add({Requirements{{shape.ratio->key, Operator::kIn, values}}});
  }
  NewNodeConstraints paid = constraints;
  paid.add({Requirements{
      {std::string(label::kCapacityType), Operator::kNotIn, {std::string(capacity_type::kReserved)}}}});
  PodUsage pod;
  pod.add(shape);
  for (Index at = 0; at < audit_.problem.pools.size(); ++at) {
    const NodePool& pool = audit_.problem.pools[at];
    if (pool.replicas || barring_taint(shape.tolerations, pool.taints) != nullptr) continue;
    const Resources used = pool.limits.empty() ? Resources() : existing_capacity(audit_.problem, pool);
    for (Index number = 0; number < pool.catalog->types.size(); ++number) {
      const InstanceType& type = pool.catalog->types[number];
      if (!is_within_limits(pool, used, type)) continue;
      const auto holds = [&](const PossibleNode& way) {
        return fits(pod, type, way, audit_.options.headroom_percent);
      };
      if (std::ranges::any_of(
              possible_.of(at, has_reserved_capacity(type) ? constraints : paid).of_type(number), holds))
        return true;
    }
  }
  return false;
}

}  // namespace nodesmith::verifier
