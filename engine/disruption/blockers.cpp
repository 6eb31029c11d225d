#include "disruption/blockers.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/text.hpp"
#include "model/selector_index.hpp"

namespace nodesmith::disruption {
namespace {

constexpr std::size_t kMostNames = 3;

std::vector<std::vector<Index>> budgets_by_shape(const Problem& problem) {
  static const Requirements kAnything;
  SelectorIndex selectors;
  for (const PodDisruptionBudget& budget : problem.pdbs)
    selectors.add({&budget.namespace_name, budget.selector ? 1U : 0U},
                  budget.selector ? *budget.selector : kAnything);
  std::vector<std::vector<Index>> budgets(problem.shapes.size());
  for (ShapeIndex at = 0; at < budgets.size() && !problem.pdbs.empty(); ++at) {
    selectors.find(problem.shapes[at].namespace_name, problem.shapes[at].labels, budgets[at]);
    std::ranges::sort(budgets[at]);
  }
  return budgets;
}

}  // namespace

int allowed_disruptions(const DisruptionPolicy& policy, DisruptionReason reason, int nodes, Time now) {
  int allowed = policy.error.empty() ? kNoLimit : 0;
  for (const NodeBudget& budget : policy.budgets) {
    const bool covers = budget.reasons.empty() || std::ranges::count(budget.reasons, reason) > 0;
    if (covers && (!budget.schedule || budget.schedule->fires_within(now - budget.duration, now)))
      allowed = std::min(allowed, budget.nodes.of(nodes));
  }
  return allowed;
}

void complete_pdbs(Problem& problem) {
  if (std::ranges::all_of(problem.pdbs, [](const auto& budget) { return budget.allowed.has_value(); }))
    return;
  const auto budgets = budgets_by_shape(problem);
  std::vector<int> expected(problem.pdbs.size());
  std::vector<int> healthy(expected.size());
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    if (pod.terminating || pod.buffer) continue;
    for (const Index budget : budgets[pod.shape]) {
      ++expected[budget];
      healthy[budget] += !pod.is_pending() && problem.terms_of(at).ready ? 1 : 0;
    }
  }
  for (std::size_t at = 0; at < expected.size(); ++at) {
    PodDisruptionBudget& budget = problem.pdbs[at];
    if (!budget.allowed) budget.set_status(expected[at], healthy[at]);
  }
}

Blockers::Blockers(const Problem& problem, const Options& options)
    : problem_(problem),
      options_(options),
      pods_of_(problem.nodes.size()),
      blocking_pods_(problem.nodes.size()),
      disturbance_(problem.nodes.size(), 1),
      budgets_of_shape_(budgets_by_shape(problem)),
      pool_nodes_(problem.pools.size()) {
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Node& node = problem.nodes[at];
    const auto pool = std::ranges::find(problem.pools, node.pool, &NodePool::name);
    pool_of_.push_back(pool != problem.pools.end() ? static_cast<Index>(pool - problem.pools.begin())
                                                   : kNone);
    if (pool_of_.back() == kNone || !node.initialized) continue;
    PoolNodes& pool_nodes = pool_nodes_[pool_of_.back()];
    ++pool_nodes.nodes;
    pool_nodes.deleting += node.deleting && !node.ready ? 1 : 0;
    if (node.deleting || !node.ready) pool_nodes.disrupted.push_back(at);
  }
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    if (!problem.pods[at].is_pending() && !problem.pods[at].terminating) count_pod(at);
  }
}

void Blockers::count_pod(PodIndex pod) {
  const NodeIndex node = problem_.pods[pod].node;
  BlockingPods& blocking = blocking_pods_[node];
  if (blocking.any == kNone && !pod_blocker(pod).empty()) blocking.any = pod;
  if (goes_with_node(pod)) return;
  if (blocking.immovable == kNone && !placement_blocker(pod).empty()) blocking.immovable = pod;
  if (blocking.loss == kNone && !loss_blocker(pod).empty()) blocking.loss = pod;
  pods_of_[node].push_back(pod);
  const PodShape& shape = problem_.shape_of(pod);
  // However low its priority, such a pod keeps its node from being empty.
  const bool always_counts =
      options_.safeguards.spares_work && (shape.runs_to_completion || is_ownerless(pod));
  disturbance_[node] +=
      std::max(always_counts ? 1.0 : 0.0, eviction_cost(problem_.terms_of(pod), shape.priority));
}

bool Blockers::goes_with_node(PodIndex pod) const {
  return problem_.pods[pod].daemon || problem_.terms_of(pod).mirror;
}

bool Blockers::is_ownerless(PodIndex pod) const {
  return !problem_.pods[pod].buffer &&
         (problem_.terms_of(pod).ownerless || problem_.shape_of(pod).workload == kNone);
}

std::string Blockers::placement_blocker(PodIndex pod) const {
  if (goes_with_node(pod) || problem_.pods[pod].buffer) return "";
  if (problem_.terms_of(pod).nominated)
    return concat("kube-scheduler has promised it to pod ", problem_.full_name(pod));
  if (problem_.shape_of(pod).has_resource_claims)
    return concat("pod ", problem_.full_name(pod),
                  " has a dynamic resource claim, which no other node is known to serve");
  return "";
}

std::string Blockers::pod_blocker(PodIndex pod) const {
  if (std::string blocker = placement_blocker(pod); !blocker.empty()) return blocker;
  const EvictionTerms terms = problem_.terms_of(pod);
  if (options_.now < terms.protected_until) {
    return concat("pod ", problem_.full_name(pod), " has the annotation ", kDoNotDisrupt,
                  terms.protected_until == Time::max()
                      ? ""
                      : ", which holds until " + format_time(terms.protected_until));
  }
  const std::vector<Index>& budgets = budgets_of(pod);
  // These are not evicted, so no budget is asked.
  if (budgets.empty() || terms.mirror || problem_.pods[pod].buffer) return "";
  if ((problem_.pods[pod].daemon || !options_.safeguards.evicts_tolerant_pods) &&
      tolerates(problem_.shape_of(pod).tolerations, {"karpenter.sh/disrupted"}))
    return "";
  const PodDisruptionBudget& budget = problem_.pdbs[budgets.front()];
  if (budgets.size() > 1) {
    return concat("pod ", problem_.full_name(pod), " cannot be evicted, since both PodDisruptionBudgets ",
                  budget.name, " and ", problem_.pdbs[budgets[1]].name, " select it");
  }
  if (budget.allows_eviction(terms.ready)) return "";
  return concat("PodDisruptionBudget ", budget.namespace_name, '/', budget.name,
                " allows no eviction of pod ", problem_.full_name(pod));
}

std::string Blockers::loss_blocker(PodIndex pod) const {
  if (!options_.safeguards.spares_work || goes_with_node(pod) || problem_.pods[pod].buffer ||
      problem_.terms_of(pod).safe_to_evict)
    return "";
  if (is_ownerless(pod)) {
    if (options_.evict_ownerless_pods) return "";
    return concat("pod ", problem_.full_name(pod),
                  " has no owner, so nothing would make it again (see --evict-ownerless-pods)");
  }
  if (options_.evict_jobs || !problem_.shape_of(pod).runs_to_completion) return "";
  return concat("pod ", problem_.full_name(pod),
                " runs to completion, so an eviction would lose its work (see --evict-jobs)");
}

std::string Blockers::node_blocker(NodeIndex node, bool past_pods) const {
  const Node& facts = problem_.nodes[node];
  if (facts.pool.empty()) return "no NodePool manages it";
  if (facts.deleting) return "it is being deleted already";
  if (!facts.initialized) return "it is still starting";
  if (pool_of_[node] == kNone) return concat("its NodePool ", facts.pool, " is missing or being deleted");
  if (facts.do_not_disrupt) return concat("it has the annotation ", kDoNotDisrupt);
  const PodIndex pod = past_pods ? blocking_pods_[node].immovable : blocking_pods_[node].any;
  return pod == kNone ? "" : pod_blocker(pod);
}

bool Blockers::can_go_once_empty(NodeIndex node) const {
  if (!node_blocker(node, /*past_pods=*/true).empty()) return false;
  const NodePool& pool = problem_.pools[pool_of_[node]];
  return !pool.replicas && pool.disruption.consolidate_after &&
         allowed(pool_of_[node], DisruptionReason::kEmpty) > 0;
}

int Blockers::allowed(Index pool, DisruptionReason reason) const {
  return allowed_disruptions(problem_.pools[pool].disruption, reason, pool_nodes_[pool].nodes, options_.now);
}

int Blockers::remaining(Index pool, DisruptionReason reason) const {
  return std::max(0, allowed(pool, reason) - static_cast<int>(pool_nodes_[pool].disrupted.size()));
}

int Blockers::remaining_out_of_service(Index pool, DisruptionReason reason) const {
  return std::max(0, allowed(pool, reason) - pool_nodes_[pool].deleting);
}

std::string Blockers::budget_blocker(Index pool, DisruptionReason reason) const {
  const NodePool& facts = problem_.pools[pool];
  if (remaining(pool, reason) > 0) return "";
  if (!facts.disruption.error.empty())
    return concat("the disruption settings of NodePool ", facts.name,
                  " cannot be read: ", facts.disruption.error);
  if (allowed(pool, reason) == 0)
    return concat("a budget of NodePool ", facts.name, " allows no disruption for the reason ",
                  name_of(reason));
  const std::vector<NodeIndex>& disrupted = pool_nodes_[pool].disrupted;
  std::vector<std::string> names;
  for (const NodeIndex node : std::span(disrupted).first(std::min(disrupted.size(), kMostNames)))
    names.push_back(concat(problem_.nodes[node].name,
                           problem_.nodes[node].deleting ? " (being deleted)" : " (not Ready)"));
  return concat("the budget of NodePool ", facts.name, " is used up by ", join(names, ", "),
                disrupted.size() > kMostNames ? concat(" and ", disrupted.size() - kMostNames, " more") : "");
}

std::string Blockers::node_budget_blocker(NodeIndex node, DisruptionReason reason) const {
  if (is_out_of_service(node) && remaining_out_of_service(pool_of_[node], reason) > 0) return "";
  return budget_blocker(pool_of_[node], reason);
}

std::string Blockers::consolidation_blocker(NodeIndex node) const {
  if (std::string blocker = node_blocker(node); !blocker.empty()) return blocker;
  const NodePool& pool = problem_.pools[pool_of_[node]];
  if (pool.replicas) return concat("NodePool ", pool.name, " is static, and keeps its number of nodes");
  if (!pool.disruption.consolidate_after)
    return concat("NodePool ", pool.name, " has consolidateAfter: Never");
  const DisruptionReason reason = consolidation_reason(node);
  if (reason != DisruptionReason::kEmpty) {
    if (pool.disruption.consolidation == ConsolidationPolicy::kWhenEmpty)
      return concat("it is not empty, and NodePool ", pool.name, " has consolidationPolicy: WhenEmpty");
    if (!problem_.nodes[node].price) return "its price is unknown";
  }
  if (blocking_pods_[node].loss != kNone) return loss_blocker(blocking_pods_[node].loss);
  return node_budget_blocker(node, reason);
}

}  // namespace nodesmith::disruption
