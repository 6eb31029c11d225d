#include "disruption/blockers.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "base/disjoint_sets.hpp"
#include "base/hashing.hpp"
#include "base/text.hpp"
#include "model/gangs.hpp"
#include "model/instance_types.hpp"
#include "model/selector_index.hpp"

namespace nodesmith::disruption {
namespace {

// Such a node has the on-demand price, none of which its removal would save.
bool has_unlisted_reservation(const Node& node, const Catalog& catalog) {
  if (node.labels.get(label::kCapacityType) != capacity_type::kReserved) return false;
  const InstanceType* type = find_type(catalog, node.labels.get(label::kInstanceType));
  return type == nullptr || possible_prices(node.labels, *type).empty();
}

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

void add_unless_known(std::vector<Blocker>& blockers, Blocker blocker) {
  const auto is_same = [&](const Blocker& other) {
    return other.code == blocker.code && other.object == blocker.object;
  };
  if (!blocker.empty() && std::ranges::none_of(blockers, is_same)) blockers.push_back(std::move(blocker));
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
  find_shared_claims();
  find_gang_nodes();
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    if (!problem.pods[at].is_pending() && !problem.pods[at].terminating) count_pod(at);
  }
}

void Blockers::find_shared_claims() {
  if (std::ranges::none_of(problem_.shapes, &PodShape::uses_devices)) return;
  std::map<std::pair<std::string_view, std::string_view>, PodIndex> first_users;
  for (PodIndex at = 0; at < problem_.pods.size(); ++at) {
    if (problem_.pods[at].is_pending() || problem_.pods[at].terminating) continue;
    const PodShape& shape = problem_.shape_of(at);
    for (const auto& [name, devices] : shape.claims) {
      if (name.empty() || devices.requests.empty()) continue;
      if (const auto [first, is_new] = first_users.try_emplace({shape.namespace_name, name}, at); !is_new)
        shared_claims_[first->second] = shared_claims_[at] = name;
    }
  }
}

void Blockers::find_gang_nodes() {
  const std::vector<std::vector<PodIndex>> gangs = gangs_of(problem_);
  if (gangs.empty()) return;
  DisjointSets tied(problem_.nodes.size());
  std::set<NodeIndex> nodes;
  for (const std::vector<PodIndex>& gang : gangs) {
    NodeIndex last = kNone;
    for (const PodIndex pod : gang) {
      if (problem_.pods[pod].is_pending()) continue;
      const NodeIndex node = *nodes.insert(problem_.pods[pod].node).first;
      if (last != kNone) tied.join(last, node);
      last = node;
    }
  }
  for (const NodeIndex node : nodes) {
    const NodeIndex first(tied.root(node));
    gang_nodes_of_[node] = first == node ? static_cast<Index>(gang_nodes_.size()) : gang_nodes_of_[first];
    slot_at(gang_nodes_, gang_nodes_of_[node]).push_back(node);
  }
}

std::span<const NodeIndex> Blockers::gang_nodes(NodeIndex node) const {
  const auto known = gang_nodes_of_.find(node);
  return known != gang_nodes_of_.end() ? gang_nodes_[known->second] : std::span<const NodeIndex>();
}

Blocker Blockers::gang_blocker(NodeIndex node, std::span<const NodeIndex> removed,
                               DisruptionReason reason) const {
  const std::span<const NodeIndex> nodes = gang_nodes(node);
  const auto in_a_gang = [&](PodIndex pod) { return !problem_.shape_of(pod).gang.empty(); };
  const auto member = std::ranges::find_if(pods_of_[node], in_a_gang);
  if (member == pods_of_[node].end()) return {};
  Blocker blocker{BlockerCode::kGang,
                  "Pod " + problem_.full_name(*member),
                  {static_cast<double>(nodes.size())},
                  {problem_.shape_of(*member).gang}};
  std::map<Index, int> of_pool;
  for (const NodeIndex other : nodes) ++of_pool[pool_of_[other]];
  for (const auto& [pool, needed] : of_pool) {
    if (nodes.size() == 1 || pool == kNone || needed <= remaining(pool, reason)) continue;
    blocker.numbers = {static_cast<double>(needed), static_cast<double>(remaining(pool, reason))};
    blocker.details.push_back(problem_.pools[pool].name);
    return blocker;
  }
  bool can_go = std::ranges::includes(removed, nodes);
  std::map<std::pair<std::string_view, Index>, int> of_budget;
  for (const NodeIndex other : can_go ? nodes : std::span<const NodeIndex>()) {
    for (const PodIndex pod : pods_of_[other] | std::views::filter(in_a_gang)) {
      for (const Index budget : budgets_of(pod)) {
        can_go =
            can_go && problem_.pdbs[budget].allows_eviction(
                          problem_.terms_of(pod).ready, of_budget[{problem_.shape_of(pod).gang, budget}]++);
      }
    }
  }
  return can_go ? Blocker() : blocker;
}

void Blockers::count_pod(PodIndex pod) {
  const NodeIndex node = problem_.pods[pod].node;
  BlockingPods& blocking = blocking_pods_[node];
  if (blocking.any == kNone && !of_eviction(pod).empty()) blocking.any = pod;
  if (goes_with_node(pod)) return;
  if (blocking.immovable == kNone && !of_placement(pod).empty()) blocking.immovable = pod;
  if (blocking.loss == kNone && !of_loss(pod).empty()) blocking.loss = pod;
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

Blocker Blockers::pod_is(BlockerCode code, PodIndex pod) const {
  return {code, "Pod " + problem_.full_name(pod)};
}

Blocker Blockers::of_placement(PodIndex pod) const {
  if (goes_with_node(pod) || problem_.pods[pod].buffer) return {};
  if (problem_.terms_of(pod).nominated) return pod_is(BlockerCode::kNominatedPod, pod);
  if (problem_.shape_of(pod).has_unplanned_claims) return pod_is(BlockerCode::kResourceClaim, pod);
  const auto shared = shared_claims_.find(pod);
  if (shared == shared_claims_.end()) return {};
  return {BlockerCode::kResourceClaim, "Pod " + problem_.full_name(pod), {}, {shared->second}};
}

Blocker Blockers::of_annotation(PodIndex pod) const {
  const Time until = problem_.terms_of(pod).protected_until;
  if (options_.now >= until) return {};
  Blocker blocker = pod_is(BlockerCode::kDoNotDisrupt, pod);
  if (until != Time::max()) blocker.details = {format_time(until)};
  if (until == Time::max() && problem_.terms_of(pod).unsafe_to_evict)
    blocker.details = {"", concat(kSafeToEvict, ": false")};
  return blocker;
}

Blocker Blockers::of_pdbs(PodIndex pod) const {
  const EvictionTerms terms = problem_.terms_of(pod);
  const std::vector<Index>& budgets = budgets_of(pod);
  // These are not evicted, so no budget is asked.
  if (budgets.empty() || terms.mirror || problem_.pods[pod].buffer) return {};
  if ((problem_.pods[pod].daemon || !options_.safeguards.evicts_tolerant_pods) &&
      tolerates(problem_.shape_of(pod).tolerations, {"karpenter.sh/disrupted"}))
    return {};
  const PodDisruptionBudget& budget = problem_.pdbs[budgets.front()];
  if (budgets.size() > 1) {
    Blocker blocker = pod_is(BlockerCode::kSeveralBudgets, pod);
    blocker.details = {budget.name, problem_.pdbs[budgets[1]].name};
    return blocker;
  }
  if (budget.allows_eviction(terms.ready)) return {};
  return {.code = BlockerCode::kPodDisruptionBudget,
          .object = concat("PodDisruptionBudget ", budget.namespace_name, '/', budget.name),
          .details = {problem_.full_name(pod)}};
}

Blocker Blockers::of_eviction(PodIndex pod) const {
  if (Blocker blocker = of_placement(pod); !blocker.empty()) return blocker;
  if (Blocker blocker = of_annotation(pod); !blocker.empty()) return blocker;
  return of_pdbs(pod);
}

Blocker Blockers::of_loss(PodIndex pod) const {
  if (!options_.safeguards.spares_work || goes_with_node(pod) || problem_.pods[pod].buffer ||
      problem_.terms_of(pod).safe_to_evict)
    return {};
  if (is_ownerless(pod))
    return options_.evict_ownerless_pods ? Blocker() : pod_is(BlockerCode::kOwnerlessPod, pod);
  if (options_.evict_jobs || !problem_.shape_of(pod).runs_to_completion) return {};
  return pod_is(BlockerCode::kRunsToCompletion, pod);
}

std::vector<Blocker> Blockers::of_node_itself(NodeIndex node) const {
  const Node& facts = problem_.nodes[node];
  std::vector<Blocker> all;
  const auto add = [&](BlockerCode code) { all.push_back({code, "Node " + facts.name}); };
  if (facts.pool.empty()) add(BlockerCode::kUnmanaged);
  if (facts.deleting) add(BlockerCode::kDeleting);
  if (!facts.initialized) add(BlockerCode::kStarting);
  if (!facts.pool.empty() && pool_of_[node] == kNone)
    all.push_back({BlockerCode::kMissingPool, "NodePool " + facts.pool});
  if (facts.do_not_disrupt) {
    add(BlockerCode::kDoNotDisrupt);
    if (facts.scale_down_disabled) all.back().details = {"", std::string(kScaleDownDisabled)};
  }
  return all;
}

Blocker Blockers::of_node(NodeIndex node, bool past_pods) const {
  if (std::vector<Blocker> own = of_node_itself(node); !own.empty()) return std::move(own.front());
  const PodIndex pod = past_pods ? blocking_pods_[node].immovable : blocking_pods_[node].any;
  return pod == kNone ? Blocker() : of_eviction(pod);
}

bool Blockers::can_go_once_empty(NodeIndex node) const {
  if (!of_node(node, /*past_pods=*/true).empty()) return false;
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

Blocker Blockers::of_pool_budget(Index pool, DisruptionReason reason) const {
  if (remaining(pool, reason) > 0) return {};
  const NodePool& facts = problem_.pools[pool];
  const std::string object = "NodePool " + facts.name;
  if (!facts.disruption.error.empty())
    return {BlockerCode::kUnreadableBudget, object, {}, {facts.disruption.error}};
  if (allowed(pool, reason) == 0)
    return {BlockerCode::kZeroBudget, object, {}, {std::string(name_of(reason))}};
  const std::vector<NodeIndex>& disrupted = pool_nodes_[pool].disrupted;
  Blocker blocker{BlockerCode::kBudgetUsedUp, object, {static_cast<double>(disrupted.size())}};
  for (const NodeIndex node : std::span(disrupted).first(std::min(disrupted.size(), kMostNames)))
    blocker.details.push_back(concat(problem_.nodes[node].name,
                                     problem_.nodes[node].deleting ? " (being deleted)" : " (not Ready)"));
  return blocker;
}

Blocker Blockers::of_node_budget(NodeIndex node, DisruptionReason reason) const {
  if (is_out_of_service(node) && remaining_out_of_service(pool_of_[node], reason) > 0) return {};
  return of_pool_budget(pool_of_[node], reason);
}

std::vector<Blocker> Blockers::of_policy(NodeIndex node) const {
  const NodePool& pool = problem_.pools[pool_of_[node]];
  std::vector<Blocker> all;
  const auto add = [&](BlockerCode code) { all.push_back({code, "NodePool " + pool.name}); };
  if (pool.replicas) add(BlockerCode::kStaticPool);
  if (!pool.disruption.consolidate_after) add(BlockerCode::kNeverConsolidated);
  if (consolidation_reason(node) == DisruptionReason::kEmpty) return all;
  if (pool.disruption.consolidation == ConsolidationPolicy::kWhenEmpty) add(BlockerCode::kWhenEmpty);
  const Node& running = problem_.nodes[node];
  if (!running.price)
    all.push_back({BlockerCode::kUnknownPrice, "Node " + running.name});
  else if (has_unlisted_reservation(running, *pool.catalog))
    all.push_back({BlockerCode::kReserved, "Node " + running.name});
  return all;
}

Blocker Blockers::main_blocker(NodeIndex node) const {
  if (Blocker blocker = of_node(node, /*past_pods=*/false); !blocker.empty()) return blocker;
  if (std::vector<Blocker> policy = of_policy(node); !policy.empty()) return std::move(policy.front());
  if (blocking_pods_[node].loss != kNone) return of_loss(blocking_pods_[node].loss);
  return of_node_budget(node, consolidation_reason(node));
}

std::vector<std::vector<Blocker>> Blockers::of_all_nodes() const {
  std::vector<std::vector<Blocker>> all;
  all.reserve(problem_.nodes.size());
  for (NodeIndex node = 0; node < problem_.nodes.size(); ++node) all.push_back(of_node_itself(node));
  for (PodIndex at = 0; at < problem_.pods.size(); ++at) {
    const Pod& pod = problem_.pods[at];
    if (pod.is_pending() || pod.terminating || blocking_pods_[pod.node].any == kNone) continue;
    for (const auto find : {&Blockers::of_placement, &Blockers::of_annotation, &Blockers::of_pdbs})
      add_unless_known(all[pod.node], (this->*find)(at));
  }
  for (NodeIndex node = 0; node < problem_.nodes.size(); ++node) {
    if (pool_of_[node] == kNone) continue;
    for (Blocker& blocker : of_policy(node)) all[node].push_back(std::move(blocker));
    if (blocking_pods_[node].loss != kNone) {
      for (const PodIndex pod : pods_of_[node]) add_unless_known(all[node], of_loss(pod));
    }
    add_unless_known(all[node], of_node_budget(node, consolidation_reason(node)));
  }
  return all;
}

}  // namespace nodesmith::disruption
