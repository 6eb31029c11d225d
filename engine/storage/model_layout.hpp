#pragma once

#include "disruption/consolidate.hpp"
#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "storage/archive.hpp"

// How the model is stored.
namespace nodesmith::storage {

template <typename Archive>
void transfer(Archive& archive, Time& time) {
  std::int64_t ticks = time.time_since_epoch().count();
  archive(ticks);
  if constexpr (Archive::kReads) time = Time(Duration(ticks));
}

inline void transfer(Writer& archive, const Quantity& quantity) { archive(quantity.canonical()); }
inline void transfer(Reader& archive, Quantity& quantity) {
  const auto parsed = Quantity::parse(archive.next<std::string>());
  Reader::require(parsed.has_value());
  quantity = *parsed;
}

inline void transfer(Writer& archive, const Requirements& requirements) {
  archive(requirements.size());
  for (const auto& [key, values] : requirements) archive(key, values.expressions(""));
}
inline void transfer(Reader& archive, Requirements& requirements) {
  for (std::size_t left = archive.count(); left > 0; --left) {
    const auto key = archive.next<std::string>();
    ValueSet values;
    for (Requirement& part : archive.next<std::vector<Requirement>>())
      values.intersect({part.op, std::move(part.values)});
    requirements.add(key, values);
  }
}

template <typename Term>
void transfer(auto& archive, Weighted<Term>& weighted) {
  archive(weighted.weight, weighted.term);
}

// It is read again from the pool's manifest, since a Schedule does not show its parts.
void transfer(auto& /*archive*/, DisruptionPolicy& /*policy*/) {}

NODESMITH_STORE(Requirement, key, op, values)
NODESMITH_STORE(Taint, key, value, effect)
NODESMITH_STORE(Toleration, key, test, value, effect)
NODESMITH_STORE(PodSelector, namespaces, labels)
NODESMITH_STORE(AffinityTerm, topology_key, selector)
NODESMITH_STORE(SpreadConstraint, topology_key, selector, max_skew, min_domains, required,
                honor_node_affinity, honor_taints)
NODESMITH_STORE(RatioSpread, key, shares)
NODESMITH_STORE(HostPort, port, protocol, ip)
NODESMITH_STORE(Volume, claim, driver, reachable_from, single_pod, settles_in_one_zone)
NODESMITH_STORE(PodShape, namespace_name, labels, workload, requests, priority, node_selector, required_terms,
                preferred_terms, tolerations, host_ports, volumes, spreads, ratio, affinity, anti_affinity,
                preferred_affinity, preferred_anti_affinity, obstacle)
NODESMITH_STORE(Pod, name, shape, node, terminating, daemon, buffer)
NODESMITH_STORE(Workload, kind, namespace_name, name)
NODESMITH_STORE(Daemon, name, shape)
NODESMITH_STORE(Offering, requirements, price, available, reservation_id, reservation_count, priced)
NODESMITH_STORE(InstanceType, name, labels, capacity, allocatable, attach_limits, offerings)
NODESMITH_STORE(Catalog, name, price_note, types, free_keys, default_labels, estimated_spot_prices)
NODESMITH_STORE(NodeClassRef, group, kind, name)
NODESMITH_STORE(NodePool, name, weight, requirements, min_values, taints, startup_taints, limits, replicas,
                node_class, catalog, disruption)
NODESMITH_STORE(Node, name, labels, taints, capacity, allocatable, attach_limits, pool, initialized, deleting,
                price, ready, do_not_disrupt)
NODESMITH_STORE(CountOrPercent, number, percent)
NODESMITH_STORE(PodBudget, namespace_name, name, selector, min_available, max_unavailable, allowed,
                always_evicts_unready)
NODESMITH_STORE(EvictionTerms, protected_until, deletion_cost, ready, mirror)
NODESMITH_STORE(Problem, shapes, pods, workloads, daemons, nodes, pools, pod_budgets, eviction_terms)

NODESMITH_STORE(Launch, pool, instance_type, offering, price, labels)
NODESMITH_STORE(NewNode, name, launch, instance_type_options, min_values_relaxed, pods)
NODESMITH_STORE(ExistingNodeUse, node, pods)
NODESMITH_STORE(UnschedulablePods, reason, pods)
NODESMITH_STORE(Plan, new_nodes, existing_nodes, unschedulable, placement_order, hourly_cost, lower_bound,
                node_cost, solve_seconds, interrupted)
NODESMITH_STORE(disruption::Step, launch, remove)
NODESMITH_STORE(disruption::KeptNode, node, reason)
NODESMITH_STORE(disruption::Consolidation, plan, removed, steps, kept, cost_before, cost_after, evictions)

// Those that say what a valid plan is, or show in its document.
void transfer(auto& archive, SolveOptions& options) {
  archive(options.strategy, options.preference_policy, options.min_values_policy, options.threads,
          options.seed, options.time_limit_seconds, options.keep_apart, options.headroom_percent,
          options.node_cost, options.with_order);
}

}  // namespace nodesmith::storage
