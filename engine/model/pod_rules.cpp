#include "model/pod_rules.hpp"

#include <algorithm>

#include "model/hashes.hpp"

namespace nodesmith {
namespace {

bool has_rule_on(const PodShape& shape, const PodShape& other, RulesCounted counted) {
  bool selects = false;
  for_each_selector(shape, counted, [&](const PodSelector& selector) {
    selects = selects || selector.selects(other.namespace_name, other.labels);
  });
  return selects;
}

}  // namespace

void for_each_selector(const PodShape& shape, RulesCounted counted,
                       const std::function<void(const PodSelector&)>& visit) {
  const auto& [namespace_name, labels, workload, requests, priority, node_selector, required_terms,
               preferred_terms, tolerations, host_ports, volumes, spreads, ratio, affinity, anti_affinity,
               preferred_affinity, preferred_anti_affinity, unschedulable_reason, runs_to_completion,
               may_preempt, in_scheduling_group, has_unplanned_claims, successor_requests, claims, gang,
               gang_may_span_zones] = shape;
  for (const SpreadConstraint& spread : spreads) {
    if (spread.required || counted == RulesCounted::kAll) visit(spread.selector);
  }
  for (const AffinityTerm& term : affinity) visit(term.selector);
  for (const AffinityTerm& term : anti_affinity) visit(term.selector);
  if (counted != RulesCounted::kAll) return;
  for (const auto& [weight, term] : preferred_affinity) visit(term.selector);
  for (const auto& [weight, term] : preferred_anti_affinity) visit(term.selector);
}

bool have_same_node_constraints(const PodShape& a, const PodShape& b) {
  const auto& [namespace_name, labels, workload, requests, priority, node_selector, required_terms,
               preferred_terms, tolerations, host_ports, volumes, spreads, ratio, affinity, anti_affinity,
               preferred_affinity, preferred_anti_affinity, unschedulable_reason, runs_to_completion,
               may_preempt, in_scheduling_group, has_unplanned_claims, successor_requests, claims, gang,
               gang_may_span_zones] = a;
  const auto same = [](const auto& first, const auto& second, auto part) {
    return std::ranges::equal(first, second, {}, part, part);
  };
  return node_selector == b.node_selector && required_terms == b.required_terms &&
         preferred_terms == b.preferred_terms && tolerations == b.tolerations && ratio == b.ratio &&
         same(volumes, b.volumes, &Volume::reachable_from) &&
         same(affinity, b.affinity, &AffinityTerm::topology_key) &&
         same(anti_affinity, b.anti_affinity, &AffinityTerm::topology_key) &&
         same(spreads, b.spreads, &SpreadConstraint::topology_key) &&
         same(spreads, b.spreads, &SpreadConstraint::required);
}

std::uint64_t hash_of_node_constraints(const PodShape& shape) {
  Hasher hasher;
  hasher.add(shape.node_selector).add(shape.required_terms).add(shape.tolerations);
  for (const auto& preferred : shape.preferred_terms) hasher.add(preferred.term);
  for (const Volume& volume : shape.volumes) hasher.add(volume.reachable_from);
  for (const SpreadConstraint& spread : shape.spreads) hasher.add(spread.topology_key.size());
  return hasher.value();
}

bool have_rule_between(const PodShape& a, const PodShape& b, RulesCounted counted) {
  return has_rule_on(a, b, counted) || has_rule_on(b, a, counted);
}

bool have_conflicting_ports(const PodShape& a, const PodShape& b) {
  return std::ranges::find_first_of(a.host_ports, b.host_ports, &HostPort::conflicts_with) !=
         a.host_ports.end();
}

}  // namespace nodesmith
