#pragma once

#include "disruption/consolidate.hpp"
#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "serialize/archive.hpp"

// How the model is stored.
namespace nodesmith::serialize {

template <typename Archive>
void transfer(Archive& archive, Time& time) {
  std::int64_t ticks = time.time_since_epoch().count();
  archive(ticks);
  if constexpr (Archive::kReads) time = Time(Duration(ticks));
}

template <typename Archive, typename Tag>
void transfer(Archive& archive, TypedIndex<Tag>& index) {
  Index position = index;
  archive(position);
  if constexpr (Archive::kReads) index = TypedIndex<Tag>(position);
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

NODESMITH_STORE(SourceLocation, 4, file, line, object, field)
NODESMITH_STORE(Notice, 3, kind, location, text)
NODESMITH_STORE(Requirement, 3, key, op, values)
NODESMITH_STORE(Taint, 3, key, value, effect)
NODESMITH_STORE(Toleration, 4, key, test, value, effect)
NODESMITH_STORE(PodSelector, 2, namespaces, labels)
NODESMITH_STORE(AffinityTerm, 2, topology_key, selector)
NODESMITH_STORE(SpreadConstraint, 7, topology_key, selector, max_skew, min_domains, required,
                honor_node_affinity, honor_taints)
NODESMITH_STORE(RatioSpread, 2, key, shares)
NODESMITH_STORE(HostPort, 3, port, protocol, ip)
NODESMITH_STORE(Volume, 5, claim, driver, reachable_from, single_pod, settles_in_one_zone, single_node)
NODESMITH_STORE(DeviceRequest, 0, device_class, selectors, count, tolerations, constraints, class_selectors)
NODESMITH_STORE(DeviceClaim, 0, requests, matched_attributes, extended_resource)
NODESMITH_STORE(ResourceClaim, 0, name, devices)
NODESMITH_STORE(DeviceAttribute, 0, type, text)
NODESMITH_STORE(SharedCounter, 0, driver, set, name, amount)
NODESMITH_STORE(CounterUse, 0, counter, amount)
NODESMITH_STORE(Device, 0, driver, name, attributes, capacity, consumes, taints, allows_multiple_allocations)
NODESMITH_STORE(DeviceList, 0, devices, counters)
NODESMITH_STORE(DeviceAllocation, 0, namespace_name, claim, devices, pods)
void transfer(auto& archive, DeviceSet& set) { transfer(archive, static_cast<DeviceList&>(set)); }
NODESMITH_STORE(PodShape, 18, namespace_name, labels, workload, requests, priority, node_selector,
                required_terms, preferred_terms, tolerations, host_ports, volumes, spreads, ratio, affinity,
                anti_affinity, preferred_affinity, preferred_anti_affinity, unschedulable_reason,
                runs_to_completion, may_preempt, in_scheduling_group, has_unplanned_claims,
                successor_requests, claims, gang, gang_may_span_zones)
NODESMITH_STORE(Pod, 6, name, shape, node, terminating, daemon, buffer, card)
NODESMITH_STORE(Workload, 3, kind, namespace_name, name)
NODESMITH_STORE(Daemon, 2, name, shape)
NODESMITH_STORE(Offering, 6, requirements, price, available, reservation_id, reservation_count, priced,
                estimated)
NODESMITH_STORE(Surcharges, 0, root_disk, auto_mode_fee)
NODESMITH_STORE(InstanceType, 6, name, labels, capacity, allocatable, attach_limits, offerings, surcharges,
                devices)
NODESMITH_STORE(CloudDaemon, 0, name, requests, is_static)
NODESMITH_STORE(Catalog, 6, name, price_note, types, free_keys, default_labels, estimated_spot_prices,
                daemons)
NODESMITH_STORE(NodeClassRef, 3, group, kind, name)
NODESMITH_STORE(NodePool, 11, name, weight, requirements, min_values, taints, startup_taints, limits,
                replicas, node_class, catalog, disruption)
NODESMITH_STORE(Node, 12, name, labels, taints, capacity, allocatable, attach_limits, pool, initialized,
                deleting, price, ready, do_not_disrupt, pending_daemons, node_group, price_note,
                price_is_estimate, surcharges, scale_down_disabled, devices, allocations)
NODESMITH_STORE(CountOrPercent, 2, number, percent)
NODESMITH_STORE(PodDisruptionBudget, 7, namespace_name, name, selector, min_available, max_unavailable,
                allowed, always_evicts_unready, has_desired_healthy)
NODESMITH_STORE(EvictionTerms, 4, protected_until, deletion_cost, ready, mirror, safe_to_evict, ownerless,
                nominated, unsafe_to_evict)
NODESMITH_STORE(Concentration, 0, per_node, per_zone)
NODESMITH_STORE(Problem, 8, shapes, pods, workloads, daemons, nodes, pools, pdbs, eviction_terms,
                accepted_concentrations)

NODESMITH_STORE(Launch, 5, pool, instance_type, offering, price, labels)
NODESMITH_STORE(NewNode, 5, name, launch, instance_type_options, min_values_relaxed, pods)
NODESMITH_STORE(ExistingNodeUse, 2, node, pods)
NODESMITH_STORE(UnschedulablePods, 2, reason, pods)
NODESMITH_STORE(PodCard, 0, pod, card)
NODESMITH_STORE(ObjectiveValue, 0, value, lower_bound)
NODESMITH_STORE(Plan, 9, new_nodes, existing_nodes, unschedulable, placement_order, hourly_cost, lower_bound,
                node_cost, solve_seconds, interrupted, cards, strategy_name, objective, faults)
NODESMITH_STORE(disruption::DrainStep, 2, launch, remove)
NODESMITH_STORE(disruption::Blocker, 0, code, object, numbers, details)
NODESMITH_STORE(disruption::KeptNode, 2, node, reason, blockers)
NODESMITH_STORE(disruption::Consolidation, 7, plan, removed, steps, kept, cost_before, cost_after, evictions,
                notices)

// Only the options that say what a valid plan is, or that show in its document.
void transfer(auto& archive, SolveOptions& options) {
  archive.members(10, options.strategy, options.preference_policy, options.min_values_policy, options.threads,
                  options.seed, options.time_limit_seconds, options.keep_apart, options.headroom_percent,
                  options.node_cost, options.with_order);
}

}  // namespace nodesmith::serialize
