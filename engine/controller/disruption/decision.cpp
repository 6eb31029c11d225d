#include "controller/disruption/decision.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "controller/disruption/drain.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"
#include "controller/state/surge_rules.hpp"
#include "disruption/daemons.hpp"
#include "disruption/gpus.hpp"
#include "model/applying.hpp"
#include "solver/scheduler_model.hpp"
#include "solver/solve.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;
using disruption::Move;

constexpr int kSchedulerRunsPerMove = 3;
constexpr std::string_view kExpired = "Expired";
constexpr std::string_view kTooFullForDaemonSet = "NoRoomForDaemonSet";

disruption::Options options_of(Context& context) {
  const Settings& settings = context.settings;
  return {.solve = settings.solve,
          .now = context.now(),
          .min_saving_percent = settings.policy.min_saving_percent,
          .spot_to_spot = settings.gates.spot_to_spot,
          .shortcuts = Shortcuts{Effort::kSketch, context.catalog_memo.get()},
          .evict_jobs = settings.policy.evict_jobs,
          .evict_ownerless_pods = settings.policy.evict_ownerless_pods,
          .safeguards = settings.safeguards};
}

}  // namespace

Decision::Decision(const Dependencies& deps, Restraints restraints, const Overruns& overruns)
    : context_(deps.context),
      policy_(deps.policy),
      nominations_(deps.nominations),
      catalogs_(deps.catalogs),
      restraints_(std::move(restraints)),
      overruns_(overruns),
      options_(options_of(context_)),
      snapshot_(settled_snapshot(deps.projected)),
      blockers_(snapshot_.problem, options_),
      too_full_(disruption::nodes_too_full_for_daemons(snapshot_.problem)),
      successors_(deps.successors) {}

Snapshot Decision::settled_snapshot(ProjectedState& projected) const {
  Snapshot snapshot = projected.snapshot();
  projected.settle(snapshot);
  add_buffer_pods(snapshot, context_.cache, context_.shapes);
  Problem& problem = snapshot.problem;
  // Pods that are yet to be planned, and buffers, have first call on the room that there is.
  if (std::ranges::any_of(problem.pods, &Pod::is_pending)) {
    const std::vector<NodeIndex> nodes =
        destinations(problem, solve(problem, options_.solve, options_.shortcuts));
    for (PodIndex pod = 0; pod < nodes.size(); ++pod) {
      if (nodes[pod] < problem.nodes.size()) problem.pods[pod].node = nodes[pod];
    }
    snapshot.keep_pods([&](PodIndex pod) { return !problem.pods[pod].is_pending(); });
  }
  for (NodeIndex node = 0; node < problem.nodes.size(); ++node) {
    const Host& host = snapshot.hosts[node];
    // Such a node counts in no budget.
    if (is_past_disrupting(host, context_)) problem.nodes[node].initialized = false;
    if (const auto* daemons = find_in(restraints_.waiting_daemons, host.id()))
      problem.nodes[node].pending_daemons = *daemons;
  }
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    Pod& pod = problem.pods[at];
    const NodeClaimPtr& claim = snapshot.hosts[pod.node].node_claim;
    if (!problem.shapes[pod.shape].runs_to_completion || !snapshot.pods[at] || !claim ||
        !claim->status.conditions.is_true(condition::kConsolidatable) || is_outdated(*claim, context_))
      continue;
    const PoolPtr pool = context_.pool(claim->pool());
    pod.terminating =
        pod.terminating || (pool && is_short_work(*snapshot.pods[at], pool->spec->pool, context_));
  }
  drop_budgets_met_by_surges(snapshot, context_);
  // A pool whose launches fail must not draw the moves of others into its trouble.
  for (NodePool& pool : problem.pools) {
    if (catalogs_.is_failing(pool.name)) pool.catalog = empty_catalog();
  }
  return snapshot;
}

bool Decision::has_condition(NodeIndex node, std::string_view type) const {
  const Host& host = snapshot_.hosts[node];
  return host.node_claim && host.node && host.node_claim->status.conditions.is_true(type);
}

// Pods are not on their way to it, and it is not on its way out.
bool Decision::is_free(NodeIndex node) const {
  const Host& host = snapshot_.hosts[node];
  const auto is_there = [&](PodIndex pod) {
    const PodPtr& record = snapshot_.pods[pod];
    // A StatefulSet's pod that is stopping elsewhere will be here in a moment.
    return !record || (!record->node.empty() &&
                       (!record->meta.deleted || record->node == snapshot_.problem.nodes[node].name));
  };
  const NominatedHost* nominated = nominations_.on(host.id());
  // A drain that is held up for good must not keep the nodes that its pods are meant for from being replaced.
  const bool is_awaited = nominated != nullptr
                              ? why_outdated(node).empty() || options_.now < nominated->touched + kTimeToStart
                              : nominations_.pinned.contains(host.id());
  return !snapshot_.problem.nodes[node].deleting && snapshot_.problem.nodes[node].initialized &&
         !is_awaited && (!host.has_taint(taint_key::kHold) || nominations_.held.contains(host.id())) &&
         std::ranges::all_of(blockers_.pods_of(node), is_there);
}

void Decision::tell_blocked(NodeIndex node, const std::string& blocker) const {
  context_.events.tell(snapshot_.hosts[node], "DisruptionBlocked", "The node stays: " + blocker, 15min);
}

disruption::Scope Decision::scope_for(DisruptionReason reason) const {
  const Problem& problem = snapshot_.problem;
  disruption::Scope scope{.blocker = [this](const Move& move) { return move_blocker(move); }};
  for (Index pool = 0; pool < problem.pools.size(); ++pool) {
    const int remaining = blockers_.remaining(pool, reason);
    const int in_turn = reason != DisruptionReason::kDrifted ? policy_.pacing().nodes_in_turn : 0;
    const bool is_cautious = restraints_.cautious.contains(problem.pools[pool].name) &&
                             context_.settings.safeguards.contains_failures;
    scope.most_nodes.push_back(is_cautious ? 1 : std::max(remaining, in_turn));
  }
  for (NodeIndex node = 0; node < problem.nodes.size(); ++node) {
    const Index pool = blockers_.pool_of(node);
    const bool is_resting =
        reason != DisruptionReason::kDrifted && pool != kNone && !problem.pools[pool].replicas &&
        problem.pools[pool].disruption.consolidate_after && !has_condition(node, condition::kConsolidatable);
    scope.receives.push_back(problem.nodes[node].initialized && problem.nodes[node].ready && !is_resting &&
                             why_outdated(node).empty());
  }
  return scope;
}

std::string Decision::why_outdated(NodeIndex node) const {
  const Host& host = snapshot_.hosts[node];
  if (!host.node_claim || !host.node) return "";
  if (has_condition(node, condition::kDrifted)) return std::string(name_of(DisruptionReason::kDrifted));
  if (is_outdated(*host.node_claim, context_)) return std::string(kExpired);
  return std::ranges::count(too_full_, node) > 0 ? std::string(kTooFullForDaemonSet) : "";
}

std::vector<std::string> Decision::reasons_of(const Move& move) const {
  std::vector<std::string> reasons;
  reasons.reserve(move.removed.size());
  for (const NodeIndex node : move.removed)
    reasons.push_back(move.reason == DisruptionReason::kDrifted ? why_outdated(node)
                                                                : std::string(name_of(move.reason)));
  return reasons;
}

// What only the controller knows of. No move begins that could not evict.
std::string Decision::own_blocker(NodeIndex node, bool saves_money) {
  if (blockers_.pods_of(node).empty()) return "";
  if (const std::string* pause = find_in(restraints_.paused, snapshot_.problem.nodes[node].pool))
    return *pause;
  if (!context_.settings.safeguards.waits_for_successors) return "";
  if (!availability_) availability_.emplace(context_, successors_);
  for (const PodIndex at : blockers_.pods_of(node)) {
    const PodPtr& pod = snapshot_.pods[at];
    if (!pod) continue;
    if (saves_money && tolerates_our_taints(*pod))
      return concat("pod ", pod->meta.key(), " tolerates the taint ", taint_key::kDisrupted,
                    ", and could come back");
    if (std::string blocker = availability_->lasting_blocker(*pod); !blocker.empty()) return blocker;
  }
  return "";
}

std::string Decision::replacement_blocker(NodeIndex node) {
  const bool has_drifted = has_condition(node, condition::kDrifted);
  std::string blocker = blockers_.node_blocker(
      node, /*past_pods=*/has_drifted && snapshot_.hosts[node].node_claim->spec->termination_grace);
  // Work that may yet end by itself is not cut short before that is due.
  for (const PodIndex pod : has_drifted ? std::vector<PodIndex>() : blockers_.pods_of(node)) {
    if (blocker.empty()) blocker = blockers_.loss_blocker(pod);
  }
  if (blocker.empty()) blocker = blockers_.node_budget_blocker(node, DisruptionReason::kDrifted);
  return blocker.empty() ? own_blocker(node, /*saves_money=*/false) : blocker;
}

std::optional<Move> Decision::replace_static(Index pool, const std::vector<NodeIndex>& nodes) const {
  const Problem& problem = snapshot_.problem;
  const NodePool& facts = problem.pools[pool];
  const auto count = [&](auto also) {
    return std::ranges::count_if(problem.nodes,
                                 [&](const Node& node) { return node.pool == facts.name && also(node); });
  };
  if (!context_.settings.gates.static_capacity || !catalogs_.of(facts.name)->launches ||
      count([](const Node& node) { return !node.deleting; }) > *facts.replicas)
    return std::nullopt;
  const std::int64_t available = std::min<std::int64_t>(
      std::max(1, blockers_.remaining(pool, DisruptionReason::kDrifted)),
      facts.limits.get(resource::kNodes, kMostAmount) - count([](const Node&) { return true; }));
  if (available <= 0) return std::nullopt;
  return Move{DisruptionReason::kDrifted,
              {nodes.begin(), nodes.begin() + std::min(available, std::ssize(nodes))}};
}

std::optional<Move> Decision::replace_in(Index pool, const std::vector<NodeIndex>& nodes) {
  NodePool& facts = snapshot_.problem.pools[pool];
  if (facts.replicas) return replace_static(pool, nodes);
  // Its own nodes are worth another try, however its launches have fared.
  const PoolCatalogs::OfPool& catalogs = *catalogs_.of(facts.name);
  const auto catalog = facts.catalog;
  if (catalogs.launches) facts.catalog = catalogs.pool.catalog;
  disruption::Scope scope = scope_for(DisruptionReason::kDrifted);
  scope.candidates = nodes;
  scope.refines = options_.solve.strategy == Strategy::kCheapest;
  disruption::Finding finding = find_replacement(snapshot_.problem, blockers_, scope, options_);
  if (!finding.move) {
    // These nodes must go. Each wave makes sure of its pods' places, if need be on further nodes.
    scope.blocker = [this](const Move& move) { return move_blocker(move, /*minds_leftovers=*/false); };
    finding = find_replacement(snapshot_.problem, blockers_, scope, options_);
  }
  if (!finding.move) {
    // At a pool's limit, the room on other outdated nodes may be all that there is.
    for (const NodeIndex node : nodes) scope.receives[node] = snapshot_.problem.nodes[node].ready;
    finding = find_replacement(snapshot_.problem, blockers_, scope, options_);
  }
  if (finding.move) return std::move(finding.move);
  facts.catalog = catalog;
  for (const NodeIndex node : nodes) {
    if (!finding.reasons[node].empty()) tell_blocked(node, finding.reasons[node]);
  }
  return std::nullopt;
}

std::optional<Move> Decision::replace_outdated() {
  std::vector<NodeIndex> outdated;
  for (NodeIndex node = 0; node < snapshot_.hosts.size(); ++node) {
    if (why_outdated(node).empty() || !is_free(node)) continue;
    const std::string blocker = replacement_blocker(node);
    blocker.empty() ? outdated.push_back(node) : tell_blocked(node, blocker);
  }
  context_.telemetry.set("karpenter_voluntary_disruption_eligible_nodes", {{"reason", "drifted"}},
                         static_cast<double>(outdated.size()));
  std::ranges::stable_sort(outdated, {}, [&](NodeIndex node) {
    const NodeClaimRecord& claim = *snapshot_.hosts[node].node_claim;
    const Condition* drifted = claim.status.conditions.find(condition::kDrifted);
    return std::pair(!blockers_.pods_of(node).empty(),
                     drifted != nullptr ? drifted->since : claim.meta.created);
  });
  // Each pool has moves of its own, so that one whose replacements fail holds up no other.
  while (!outdated.empty()) {
    const Index pool = blockers_.pool_of(outdated.front());
    const auto is_its = [&](NodeIndex node) { return blockers_.pool_of(node) == pool; };
    std::vector<NodeIndex> nodes;
    std::ranges::copy_if(outdated, std::back_inserter(nodes), is_its);
    if (auto move = replace_in(pool, nodes)) return move;
    std::erase_if(outdated, is_its);
  }
  return std::nullopt;
}

bool Decision::is_empty(NodeIndex node) const {
  return blockers_.consolidation_reason(node) == DisruptionReason::kEmpty;
}

std::vector<NodeIndex> Decision::candidates() {
  std::vector<NodeIndex> nodes;
  for (NodeIndex node = 0; node < snapshot_.hosts.size(); ++node) {
    const Host& host = snapshot_.hosts[node];
    const bool is_due = has_condition(node, condition::kConsolidatable);
    if (!host.node_claim || !(is_due || (context_.settings.reports && is_empty(node))) || !is_free(node))
      continue;
    std::string blocker = blockers_.consolidation_blocker(node);
    if (!is_due) {
      if (blocker.empty())
        context_.events.tell(host, "ConsolidationDeferred",
                             "The node is empty, but not yet for consolidateAfter", 15min);
      continue;
    }
    if (blocker.empty()) blocker = own_blocker(node, /*saves_money=*/true);
    if (!blocker.empty()) {
      tell_blocked(node, blocker);
    } else if (is_empty(node) || !restraints_.spared.contains(host.id())) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

EmptyingOrder Decision::emptying_order() {
  std::vector<NodeIndex> nodes;
  for (NodeIndex node = 0; node < snapshot_.hosts.size(); ++node) {
    const Host& host = snapshot_.hosts[node];
    if (host.node_claim && host.node && blockers_.can_go_once_empty(node)) nodes.push_back(node);
  }
  return policy_.order_for_emptying(view(), std::move(nodes));
}

std::optional<Move> Decision::consolidate(SearchSchedule& schedule, bool is_growing) {
  disruption::Scope scope = scope_for(DisruptionReason::kUnderutilized);
  scope.candidates = candidates();
  std::vector<Host> in_use;
  for (const NodeIndex node : scope.candidates) {
    if (!is_empty(node)) in_use.push_back(snapshot_.hosts[node]);
  }
  context_.telemetry.set("karpenter_voluntary_disruption_eligible_nodes", {{"reason", "empty"}},
                         static_cast<double>(scope.candidates.size() - in_use.size()));
  context_.telemetry.set("karpenter_voluntary_disruption_eligible_nodes", {{"reason", "underutilized"}},
                         static_cast<double>(in_use.size()));
  const SearchSchedule::Depth search =
      is_growing ? SearchSchedule::Depth::kNone : schedule.search_among(in_use);
  for (const Host& host : is_growing ? in_use : std::vector<Host>())
    context_.events.tell(host, "ConsolidationDeferred", "Consolidation waits while new pods are landing",
                         15min);
  if (search == SearchSchedule::Depth::kNone)
    std::erase_if(scope.candidates, [&](NodeIndex node) { return !is_empty(node); });
  scope.quick = search == SearchSchedule::Depth::kQuick;
  disruption::Finding finding =
      scope.candidates.empty() ? disruption::Finding() : policy_.consolidate(view(), scope);
  if (search != SearchSchedule::Depth::kNone &&
      (!finding.move || finding.move->reason != DisruptionReason::kEmpty))
    schedule.note_search(in_use, search, finding.move.has_value());
  for (const NodeIndex node : scope.candidates) {
    if (!finding.move && context_.settings.reports)
      context_.events.tell(snapshot_.hosts[node], "Unconsolidatable",
                           "The node stays: " + finding.reasons[node], 15min);
  }
  return std::move(finding.move);
}

std::optional<Move> Decision::confirm(const std::set<std::string>& hosts, const Plan& earlier) {
  disruption::Scope scope = scope_for(DisruptionReason::kUnderutilized);
  scope.candidates = candidates();
  std::erase_if(scope.candidates,
                [&](NodeIndex node) { return !hosts.contains(snapshot_.hosts[node].id()); });
  if (scope.candidates.empty()) return std::nullopt;
  return policy_.confirm(view(), std::move(scope), {hosts.size(), earlier});
}

std::string Decision::overrun_blocker(const Move& move) const {
  if (move.reason != DisruptionReason::kUnderutilized || overruns_.empty()) return "";
  std::set<ReplicaKey> asked;
  for (const PodIndex pod : move.plan.placement_order) {
    const PodPtr& record = snapshot_.pods[pod];
    if (record && asked.insert(record->replica_key()).second &&
        overruns_.rule_out(record->spec->replica_key, !move.plan.new_nodes.empty()))
      return concat("moving pods like ", record->meta.key(),
                    " has twice taken more nodes than were planned, or found no place");
  }
  return "";
}

// Nodes beyond a pool's budget wait for their turn, which could part those of a gang.
std::string Decision::turn_blocker(const Move& move) const {
  if (std::ranges::none_of(move.removed,
                           [&](NodeIndex node) { return blockers_.gang_nodes(node).size() > 1; }))
    return "";
  std::map<Index, int> of_pool;
  for (const NodeIndex node : move.removed) {
    if (const Index pool = blockers_.pool_of(node); ++of_pool[pool] > blockers_.remaining(pool, move.reason))
      return "a move that takes a gang must fit in its pool's budget at once";
  }
  return "";
}

std::string Decision::move_blocker(const Move& move, bool minds_leftovers) const {
  if (std::string blocker = overrun_blocker(move); !blocker.empty()) return blocker;
  if (std::string blocker = turn_blocker(move); !blocker.empty()) return blocker;
  if (!context_.settings.safeguards.waits_for_successors) return "";
  const Problem& before = snapshot_.problem;
  const std::vector<NodeIndex> planned = destinations(before, move.plan);
  const std::int32_t lowest = lowest_priority(context_);
  const auto is_ours_to_bind = [&](PodIndex pod) {
    // We taint no node but our own.
    const bool can_hold = planned[pod] >= before.nodes.size() || snapshot_.hosts[planned[pod]].node_claim;
    return !snapshot_.pods[pod] || (can_hold && is_bindable(*snapshot_.pods[pod], context_) &&
                                    !may_preempt(before.shape_of(pod), lowest));
  };
  std::vector<PodIndex> pods = move.plan.placement_order;
  std::erase_if(pods, is_ours_to_bind);
  if (pods.empty()) return "";

  Problem after = before;
  for (Node& node : after.nodes) node.deleting = node.deleting || !node.initialized;
  for (const NewNode& node : move.plan.new_nodes) after.nodes.push_back(node_of(after, node));
  for (const NodeIndex node : move.removed) after.nodes[node].deleting = true;
  for (const PodIndex pod : move.plan.placement_order) after.pods[pod].node = planned[pod];
  for (const PodIndex pod : pods) after.pods[pod].node = kNone;
  for (std::uint64_t seed = 0; seed < kSchedulerRunsPerMove; ++seed) {
    Random(seed).shuffle(pods);
    SchedulerModel scheduler(after, seed);
    if (const std::vector<PodIndex> left = scheduler.schedule_all(pods); !left.empty() && minds_leftovers)
      return concat("its pods would fit, but not as kube-scheduler places them: it might leave out ",
                    after.full_name(left.front()));
    std::set<NodeIndex> used;
    for (const PodIndex pod : move.plan.placement_order) {
      if (scheduler.node_of(pod) == kNone) continue;
      const NodeIndex node = *used.insert(scheduler.node_of(pod)).first;
      const std::string blocker = disruption::gpu_blocker(
          after, after.shape_of(pod), after.nodes[before.pods[pod].node], after.nodes[node]);
      if (!blocker.empty())
        return concat("kube-scheduler might put pod ", after.full_name(pod), " elsewhere: ", blocker);
    }
    const auto new_nodes_used = std::distance(used.lower_bound(before.nodes.next_index()), used.end());
    if (move.reason != DisruptionReason::kDrifted && new_nodes_used < std::ssize(move.plan.new_nodes))
      return "kube-scheduler might leave one of the new nodes empty";
  }
  return "";
}

bool Decision::depends_on_time() const {
  const auto has_schedule = [](const NodePool& pool) {
    return std::ranges::any_of(pool.disruption.budgets,
                               [](const NodeBudget& budget) { return budget.schedule.has_value(); });
  };
  const auto runs_out = [&](const EvictionTerms& terms) {
    return terms.protected_until > options_.now && terms.protected_until != Time::max();
  };
  return std::ranges::any_of(snapshot_.problem.pools, has_schedule) ||
         std::ranges::any_of(snapshot_.problem.eviction_terms, runs_out);
}

void Decision::report_bound() const {
  const Problem& problem = snapshot_.problem;
  std::vector<NodeIndex> nodes;
  for (NodeIndex node = 0; node < problem.nodes.size(); ++node) {
    if (problem.nodes[node].price && !problem.nodes[node].deleting) nodes.push_back(node);
  }
  disruption::Options options = options_;
  options.solve.node_cost = 0;
  disruption::SchedulingSimulation simulation(problem, blockers_, options, {}, nullptr, /*joins_pools=*/true);
  context_.telemetry.set("nodesmith_hourly_cost_lower_bound", {}, simulation.appraise(nodes).bound);
}

void Decision::report_gauges() const {
  const Problem& problem = snapshot_.problem;
  double cost = 0;
  for (const Node& node : problem.nodes) cost += node.price.value_or(0);
  context_.telemetry.set("nodesmith_hourly_cost", {}, cost);
  for (Index pool = 0; pool < problem.pools.size(); ++pool) {
    for (const auto reason :
         {DisruptionReason::kEmpty, DisruptionReason::kDrifted, DisruptionReason::kUnderutilized}) {
      context_.telemetry.set(
          "karpenter_nodepools_allowed_disruptions",
          {{"nodepool", problem.pools[pool].name}, {"reason", std::string(name_of(reason))}},
          blockers_.remaining(pool, reason));
    }
  }
}

}  // namespace nodesmith::controller
