#include "verifier/verifier.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "verifier/audit.hpp"

namespace nodesmith {
namespace verifier {
namespace {

bool points_into_catalog(const Problem& problem, const NewNode& node) {
  if (!node.launch || !node.instance_type_options || node.launch->pool >= problem.pools.size()) return false;
  const auto& types = problem.pools[node.launch->pool].catalog->types;
  return node.launch->instance_type < types.size() &&
         node.launch->offering < types[node.launch->instance_type].offerings.size() &&
         std::ranges::all_of(*node.instance_type_options, [&](Index type) { return type < types.size(); });
}

void check_indices(Audit& audit) {
  const auto check_pods = [&](const std::vector<PodIndex>& pods) {
    for (const PodIndex pod : pods) {
      if (pod >= audit.problem.pods.size()) audit.report("the problem has no pod number ", Index{pod});
    }
  };
  for (const NewNode& node : audit.plan.new_nodes) {
    check_pods(node.pods);
    if (!points_into_catalog(audit.problem, node))
      audit.report(node.name, ": the problem has no such pool, instance type or offering");
  }
  for (const ExistingNodeUse& use : audit.plan.existing_nodes) {
    check_pods(use.pods);
    if (use.node >= audit.problem.nodes.size())
      audit.report("the problem has no node number ", Index{use.node});
  }
  for (const UnschedulablePods& group : audit.plan.unschedulable) check_pods(group.pods);
  check_pods(audit.plan.placement_order);
}

void check_each_pod_appears_once(Audit& audit) {
  const Problem& problem = audit.problem;
  std::vector<int> mentions(problem.pods.size());
  const auto count = [&](const auto& groups) {
    for (const auto& group : groups) {
      for (const PodIndex pod : group.pods) ++mentions[pod];
    }
  };
  count(audit.plan.new_nodes);
  count(audit.plan.existing_nodes);
  count(audit.plan.unschedulable);
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    if (!problem.pods[pod].is_pending()) {
      if (mentions[pod] > 0) audit.report(problem.full_name(pod), " is in the plan but is not pending");
    } else if (mentions[pod] != 1) {
      audit.report(problem.full_name(pod), " appears ", mentions[pod], " times in the plan");
    }
  }
}

AuditedHost host_for(const Node& node) {
  return {.name = node.name,
          .labels = node.labels,
          .taints = node.taints,
          .allocatable = &node.allocatable,
          .attach_limits = &node.attach_limits,
          .existing = &node};
}

AuditedHost host_for(const Problem& problem, const NewNode& node) {
  const NodePool& pool = problem.pools[node.launch->pool];
  const InstanceType& type = pool.catalog->types[node.launch->instance_type];
  AuditedHost host{.name = node.name,
                   .labels = node.launch->labels,
                   .taints = pool.taints,
                   .allocatable = &type.allocatable,
                   .attach_limits = &type.attach_limits,
                   .planned = &node,
                   .placed = node.pods};
  host.labels[label::kHostname] = node.name;
  return host;
}

void lay_out_hosts(Audit& audit) {
  const Problem& problem = audit.problem;
  for (const Node& node : problem.nodes) audit.hosts.push_back(host_for(node));
  for (const NewNode& node : audit.plan.new_nodes) audit.hosts.push_back(host_for(problem, node));
  for (const ExistingNodeUse& use : audit.plan.existing_nodes) {
    std::vector<PodIndex>& placed = audit.hosts[use.node].placed;
    placed.insert(placed.end(), use.pods.begin(), use.pods.end());
  }
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    audit.host_of.push_back(problem.pods[pod].node);
    if (!problem.pods[pod].is_pending()) audit.hosts[problem.pods[pod].node].bound.push_back(pod);
  }
  for (Index at = 0; at < audit.hosts.size(); ++at) {
    AuditedHost& host = audit.hosts[at];
    for (const PodIndex pod : host.placed) audit.host_of[pod] = at;
    for (const Daemon& daemon : problem.daemons) {
      if (daemon.runs_on(host.labels, host.taints, host.name)) host.daemons.push_back(&daemon);
    }
  }
}

void check_names_and_reasons(Audit& audit) {
  std::set<std::string> taken;
  for (const Node& node : audit.problem.nodes) taken.insert({node.name, node.labels.get(label::kHostname)});
  for (const NewNode& node : audit.plan.new_nodes) {
    if (node.name.empty() || !taken.insert(node.name).second)
      audit.report("the node name '", node.name, "' is empty or taken");
  }
  for (const UnschedulablePods& group : audit.plan.unschedulable) {
    if (group.reason.empty() && !group.pods.empty())
      audit.report(audit.problem.full_name(group.pods.front()), " is unschedulable for no reason");
  }
}

}  // namespace
}  // namespace verifier

std::vector<std::string> find_violations(const Problem& problem, const Plan& plan,
                                         const SolveOptions& options) {
  verifier::Audit audit{.problem = problem, .plan = plan, .options = options};
  verifier::check_indices(audit);
  if (audit.reports.empty()) verifier::check_each_pod_appears_once(audit);
  if (!audit.reports.empty()) return std::move(audit.reports);

  verifier::lay_out_hosts(audit);
  verifier::check_names_and_reasons(audit);
  verifier::check_launches(audit);
  verifier::check_hosts(audit);
  verifier::check_gpu_shares(audit);
  verifier::check_devices(audit);
  verifier::check_gangs(audit);
  verifier::check_shared_volumes(audit);
  verifier::check_type_options(audit);
  verifier::check_ratios(audit);
  verifier::check_topology(audit);
  return std::move(audit.reports);
}

void complete_plan(const Problem& problem, Plan& plan, const SolveOptions& options) {
  verifier::Audit audit{.problem = problem, .plan = plan, .options = options};
  verifier::lay_out_hosts(audit);
  verifier::check_gpu_shares(audit);
  if (plan.placement_order.empty()) {
    plan.placement_order = verifier::find_order(audit).pods;
    verifier::reorder_for_devices(audit, plan.placement_order);
  }
  plan.cards.insert(plan.cards.end(), audit.found_cards.begin(), audit.found_cards.end());
  std::ranges::sort(plan.cards, {}, &PodCard::pod);
}

}  // namespace nodesmith
