#include "disruption/guards.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "model/text.hpp"

namespace nodesmith::disruption {
namespace {

std::vector<std::vector<Index>> budgets_by_shape(const Problem& problem) {
  std::map<std::string_view, std::vector<Index>> by_namespace;
  for (Index at = 0; at < problem.pod_budgets.size(); ++at)
    by_namespace[problem.pod_budgets[at].namespace_name].push_back(at);
  std::vector<std::vector<Index>> budgets(problem.shapes.size());
  for (Index at = 0; at < budgets.size() && !by_namespace.empty(); ++at) {
    const PodShape& shape = problem.shapes[at];
    for (const Index budget : by_namespace[shape.namespace_name]) {
      if (problem.pod_budgets[budget].selects(shape.namespace_name, shape.labels))
        budgets[at].push_back(budget);
    }
  }
  return budgets;
}

}  // namespace

int allowed_disruptions(const DisruptionPolicy& policy, DisruptionReason reason, int nodes, Time now) {
  int allowed = policy.fault.empty() ? kNoLimit : 0;
  for (const NodeBudget& budget : policy.budgets) {
    const bool covers = budget.reasons.empty() || std::ranges::count(budget.reasons, reason) > 0;
    if (covers && (!budget.schedule || budget.schedule->fires_within(now - budget.duration, now)))
      allowed = std::min(allowed, budget.nodes.of(nodes));
  }
  return allowed;
}

void complete_pod_budgets(Problem& problem) {
  const auto budgets = budgets_by_shape(problem);
  std::vector<int> expected(problem.pod_budgets.size());
  std::vector<int> healthy(expected.size());
  for (Index at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    if (pod.terminating || pod.buffer) continue;
    for (const Index budget : budgets[pod.shape]) {
      ++expected[budget];
      healthy[budget] += !pod.is_pending() && problem.terms_of(at).ready ? 1 : 0;
    }
  }
  for (std::size_t at = 0; at < expected.size(); ++at) {
    PodBudget& budget = problem.pod_budgets[at];
    if (!budget.allowed) budget.set_status(expected[at], healthy[at]);
  }
}

Guards::Guards(const Problem& problem, Time now)
    : problem_(problem),
      now_(now),
      pods_of_(problem.nodes.size()),
      blocking_pod_(problem.nodes.size(), kNone),
      disturbance_(problem.nodes.size(), 1),
      budgets_of_shape_(budgets_by_shape(problem)),
      census_(problem.pools.size()) {
  for (const Node& node : problem.nodes) {
    const auto pool = std::ranges::find(problem.pools, node.pool, &NodePool::name);
    pool_of_.push_back(pool != problem.pools.end() ? static_cast<Index>(pool - problem.pools.begin())
                                                   : kNone);
    if (pool_of_.back() == kNone || !node.initialized) continue;
    ++census_[pool_of_.back()].nodes;
    census_[pool_of_.back()].disrupted += node.deleting || !node.ready ? 1 : 0;
  }
  for (Index at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    if (pod.is_pending() || pod.terminating) continue;
    if (blocking_pod_[pod.node] == kNone && !pod_blocker(at).empty()) blocking_pod_[pod.node] = at;
    const EvictionTerms terms = problem.terms_of(at);
    if (pod.daemon || terms.mirror) continue;
    pods_of_[pod.node].push_back(at);
    disturbance_[pod.node] += std::max(0.0, eviction_cost(terms, problem.shape_of(at).priority));
  }
}

std::string Guards::pod_blocker(Index pod) const {
  const EvictionTerms terms = problem_.terms_of(pod);
  if (now_ < terms.protected_until) {
    return concat("pod ", problem_.full_name(pod), " has the annotation ", kDoNotDisrupt,
                  terms.protected_until == Time::max()
                      ? ""
                      : ", which holds until " + format_time(terms.protected_until));
  }
  const std::vector<Index>& budgets = budgets_of(pod);
  // A drain does not evict these, so no budget is asked.
  if (budgets.empty() || terms.mirror || problem_.pods[pod].buffer ||
      tolerates(problem_.shape_of(pod).tolerations, {"karpenter.sh/disrupted"}))
    return "";
  const PodBudget& budget = problem_.pod_budgets[budgets.front()];
  if (budgets.size() > 1) {
    return concat("pod ", problem_.full_name(pod), " cannot be evicted, since both PodDisruptionBudgets ",
                  budget.name, " and ", problem_.pod_budgets[budgets[1]].name, " select it");
  }
  if (budget.allows_eviction(terms.ready)) return "";
  return concat("PodDisruptionBudget ", budget.namespace_name, '/', budget.name,
                " allows no eviction of pod ", problem_.full_name(pod));
}

std::string Guards::node_blocker(Index node, bool past_pods) const {
  const Node& facts = problem_.nodes[node];
  if (facts.pool.empty()) return "no NodePool manages it";
  if (facts.deleting) return "it is being deleted already";
  if (!facts.initialized) return "it is still starting";
  if (pool_of_[node] == kNone) return concat("its NodePool ", facts.pool, " is missing or being deleted");
  if (facts.do_not_disrupt) return concat("it has the annotation ", kDoNotDisrupt);
  return past_pods || blocking_pod_[node] == kNone ? "" : pod_blocker(blocking_pod_[node]);
}

int Guards::allowed(Index pool, DisruptionReason reason) const {
  return allowed_disruptions(problem_.pools[pool].disruption, reason, census_[pool].nodes, now_);
}

int Guards::remaining(Index pool, DisruptionReason reason) const {
  return std::max(0, allowed(pool, reason) - census_[pool].disrupted);
}

std::string Guards::budget_blocker(Index pool, DisruptionReason reason) const {
  const NodePool& facts = problem_.pools[pool];
  if (remaining(pool, reason) > 0) return "";
  if (!facts.disruption.fault.empty())
    return concat("the disruption settings of NodePool ", facts.name,
                  " cannot be read: ", facts.disruption.fault);
  if (allowed(pool, reason) == 0)
    return concat("a budget of NodePool ", facts.name, " allows no disruption for the reason ",
                  name_of(reason));
  return concat("the budget of NodePool ", facts.name,
                " is used up by nodes that are not Ready or are going");
}

std::string Guards::consolidation_blocker(Index node) const {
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
  return budget_blocker(pool_of_[node], reason);
}

}  // namespace nodesmith::disruption
