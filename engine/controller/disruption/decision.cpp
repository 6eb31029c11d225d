#include "controller/disruption/decision.hpp"

#include <algorithm>
#include <utility>

#include "controller/common/pods.hpp"
#include "disruption/like_karpenter.hpp"
#include "model/applying.hpp"
#include "model/text.hpp"
#include "solver/scheduler_model.hpp"
#include "solver/solve.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;
using disruption::Move;

// A move may take in this many nodes although the budget is smaller, and then empties them in turn. Under a
// budget of one, two nodes could otherwise never become one.
constexpr int kNodesInTurn = 8;
constexpr int kRehearsals = 3;
// While the load keeps changing, a saving does not last, so it takes this many times the minimum to be worth
// its evictions.
constexpr double kDearerInFlux = 2;

}  // namespace

Decision::Decision(Context& context, Outlook& outlook, const Bookings& bookings,
                   const std::set<std::string>& spared, const Overruns& overruns)
    : context_(context),
      bookings_(bookings),
      spared_(spared),
      overruns_(overruns),
      options_{context.settings.solve,
               context.now(),
               context.settings.min_saving_percent,
               context.settings.gates.spot_to_spot,
               std::nullopt,
               Shortcuts{Effort::kSketch, &context.catalog_memo}},
      snapshot_(settled_snapshot(outlook)),
      guards_(snapshot_.problem, options_.now) {}

Snapshot Decision::settled_snapshot(Outlook& outlook) const {
  Snapshot snapshot = outlook.snapshot();
  outlook.settle(snapshot);
  add_buffer_pods(snapshot, context_.cache, context_.shapes);
  Problem& problem = snapshot.problem;
  // Pods that are yet to be planned, and buffers, have first call on the room that there is.
  if (std::ranges::any_of(problem.pods, &Pod::is_pending)) {
    const std::vector<Index> nodes = destinations(problem, solve(problem, options_.solve, options_.trials));
    for (Index pod = 0; pod < nodes.size(); ++pod) {
      if (nodes[pod] < problem.nodes.size()) problem.pods[pod].node = nodes[pod];
    }
    snapshot.keep_pods([&](Index pod) { return !problem.pods[pod].is_pending(); });
  }
  for (Index node = 0; node < problem.nodes.size(); ++node) {
    // Its machine is ending, so it counts in no budget.
    if (const ClaimPtr& claim = snapshot.hosts[node].claim;
        claim && claim->status.conditions.is_true(condition::kInstanceTerminating))
      problem.nodes[node].initialized = false;
  }
  return snapshot;
}

bool Decision::has_condition(Index node, std::string_view type) const {
  const Host& host = snapshot_.hosts[node];
  return host.claim && host.node && host.claim->status.conditions.is_true(type);
}

// Pods are not on their way to it, and it is not on its way out.
bool Decision::is_free(Index node) const {
  const Host& host = snapshot_.hosts[node];
  const auto is_there = [&](Index pod) { return !snapshot_.pods[pod] || !snapshot_.pods[pod]->node.empty(); };
  return !snapshot_.problem.nodes[node].deleting && snapshot_.problem.nodes[node].initialized &&
         !bookings_.by_host.contains(host.id()) && !bookings_.pinned.contains(host.id()) &&
         !host.has_taint(taint_key::kHold) && std::ranges::all_of(guards_.pods_of(node), is_there);
}

void Decision::tell_blocked(Index node, const std::string& blocker) const {
  context_.events.tell(snapshot_.hosts[node], "DisruptionBlocked", "The node stays: " + blocker, 15min);
}

disruption::Scope Decision::scope_for(DisruptionReason reason) const {
  const Problem& problem = snapshot_.problem;
  disruption::Scope scope{.objection = [this](const Move& move) { return objection_to(move); }};
  for (Index pool = 0; pool < problem.pools.size(); ++pool) {
    const int remaining = guards_.remaining(pool, reason);
    const bool in_turn = reason != DisruptionReason::kDrifted && !context_.settings.imitates_karpenter;
    scope.most_nodes.push_back(in_turn ? std::max(remaining, kNodesInTurn) : remaining);
  }
  for (Index node = 0; node < problem.nodes.size(); ++node) {
    const Index pool = guards_.pool_of(node);
    const bool is_resting =
        reason != DisruptionReason::kDrifted && pool != kNone && !problem.pools[pool].replicas &&
        problem.pools[pool].disruption.consolidate_after && !has_condition(node, condition::kConsolidatable);
    scope.receives.push_back(problem.nodes[node].initialized && problem.nodes[node].ready && !is_resting &&
                             !has_condition(node, condition::kDrifted));
  }
  return scope;
}

std::optional<Move> Decision::replace_static(const std::vector<Index>& drifted) const {
  const Problem& problem = snapshot_.problem;
  for (Index pool = 0; pool < problem.pools.size() && context_.settings.gates.static_capacity; ++pool) {
    const NodePool& facts = problem.pools[pool];
    if (!facts.replicas) continue;
    const auto count = [&](auto also) {
      return std::ranges::count_if(problem.nodes,
                                   [&](const Node& node) { return node.pool == facts.name && also(node); });
    };
    if (count([](const Node& node) { return !node.deleting; }) > *facts.replicas) continue;
    const std::int64_t room = std::min<std::int64_t>(
        guards_.remaining(pool, DisruptionReason::kDrifted),
        facts.limits.get(resource::kNodes, kMostAmount) - count([](const Node&) { return true; }));
    Move move{DisruptionReason::kDrifted};
    for (const Index node : drifted) {
      if (guards_.pool_of(node) == pool && std::ssize(move.removed) < room) move.removed.push_back(node);
    }
    if (!move.removed.empty()) return move;
  }
  return std::nullopt;
}

std::optional<Move> Decision::replace_drifted() {
  std::vector<Index> drifted;
  for (Index node = 0; node < snapshot_.hosts.size(); ++node) {
    if (!has_condition(node, condition::kDrifted) || !is_free(node)) continue;
    std::string blocker = guards_.node_blocker(
        node, /*past_pods=*/snapshot_.hosts[node].claim->spec->termination_grace.has_value());
    if (blocker.empty()) blocker = guards_.budget_blocker(guards_.pool_of(node), DisruptionReason::kDrifted);
    blocker.empty() ? drifted.push_back(node) : tell_blocked(node, blocker);
  }
  context_.telemetry.set("karpenter_voluntary_disruption_eligible_nodes", {{"reason", "drifted"}},
                         static_cast<double>(drifted.size()));
  std::ranges::stable_sort(drifted, {}, [&](Index node) {
    return std::pair(!guards_.pods_of(node).empty(),
                     snapshot_.hosts[node].claim->status.conditions.find(condition::kDrifted)->since);
  });
  if (auto move = replace_static(drifted)) return move;
  std::erase_if(drifted, [&](Index node) {
    return snapshot_.problem.pools[guards_.pool_of(node)].replicas.has_value();
  });
  if (drifted.empty()) return std::nullopt;

  disruption::Scope scope = scope_for(DisruptionReason::kDrifted);
  scope.candidates = drifted;
  scope.refines = !context_.settings.imitates_karpenter;
  disruption::Finding finding = find_replacement(snapshot_.problem, guards_, scope, options_);
  if (!finding.move) {
    // At a pool's limit, the room on other drifted nodes may be all that there is.
    for (const Index node : drifted) scope.receives[node] = snapshot_.problem.nodes[node].ready;
    finding = find_replacement(snapshot_.problem, guards_, scope, options_);
  }
  for (const Index node : drifted) {
    if (!finding.move && !finding.reasons[node].empty()) tell_blocked(node, finding.reasons[node]);
  }
  return std::move(finding.move);
}

bool Decision::is_empty(Index node) const {
  return guards_.consolidation_reason(node) == DisruptionReason::kEmpty;
}

std::vector<Index> Decision::candidates() const {
  std::vector<Index> nodes;
  for (Index node = 0; node < snapshot_.hosts.size(); ++node) {
    if (!has_condition(node, condition::kConsolidatable) || !is_free(node)) continue;
    if (const std::string blocker = guards_.consolidation_blocker(node); !blocker.empty()) {
      tell_blocked(node, blocker);
    } else if (is_empty(node) || !spared_.contains(snapshot_.hosts[node].id())) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

disruption::Finding Decision::find(const disruption::Scope& scope) const {
  if (scope.candidates.empty()) return {};
  if (context_.settings.imitates_karpenter)
    return {consolidate_like_karpenter(snapshot_.problem, guards_, scope, options_)};
  return find_consolidation(snapshot_.problem, guards_, scope, options_);
}

std::optional<Move> Decision::consolidate(Pacer& pacer) {
  disruption::Scope scope = scope_for(DisruptionReason::kUnderutilized);
  scope.candidates = candidates();
  std::vector<Host> in_use;
  for (const Index node : scope.candidates) {
    if (!is_empty(node)) in_use.push_back(snapshot_.hosts[node]);
  }
  context_.telemetry.set("karpenter_voluntary_disruption_eligible_nodes", {{"reason", "empty"}},
                         static_cast<double>(scope.candidates.size() - in_use.size()));
  context_.telemetry.set("karpenter_voluntary_disruption_eligible_nodes", {{"reason", "underutilized"}},
                         static_cast<double>(in_use.size()));
  const Pacer::Search search = pacer.search_among(in_use);
  if (search == Pacer::Search::kNone)
    std::erase_if(scope.candidates, [&](Index node) { return !is_empty(node); });
  scope.hurried = search == Pacer::Search::kHurried;
  if (scope.hurried)
    options_.min_saving_percent = std::min(100.0, kDearerInFlux * options_.min_saving_percent);
  disruption::Finding finding = find(scope);
  if (search != Pacer::Search::kNone && (!finding.move || finding.move->reason != DisruptionReason::kEmpty))
    pacer.note_search(in_use, search, finding.move.has_value());
  for (const Index node : scope.candidates) {
    if (!finding.move && context_.settings.reports)
      context_.events.tell(snapshot_.hosts[node], "Unconsolidatable",
                           "The node stays: " + finding.reasons[node], 15min);
  }
  return std::move(finding.move);
}

std::optional<Move> Decision::confirm(const std::set<std::string>& hosts, const Plan& earlier) {
  disruption::Scope scope = scope_for(DisruptionReason::kUnderutilized);
  scope.candidates = candidates();
  std::erase_if(scope.candidates, [&](Index node) { return !hosts.contains(snapshot_.hosts[node].id()); });
  if (context_.settings.imitates_karpenter) {
    const bool all_are_left = scope.candidates.size() == hosts.size();
    return all_are_left ? validate_like_karpenter(snapshot_.problem, guards_, scope, options_, earlier)
                        : std::nullopt;
  }
  scope.hurried = scope.takes_all_if_it_can = true;
  options_.trials.effort = Effort::kNoBound;
  return find(scope).move;
}

bool Decision::can_steer(const Move& move) const {
  // We taint no node but our own.
  const auto is_ours = [&](const ExistingNodeUse& use) { return snapshot_.hosts[use.node].claim != nullptr; };
  const auto is_ours_to_bind = [&](Index pod) {
    return !snapshot_.pods[pod] || is_bindable(*snapshot_.pods[pod], context_);
  };
  return !move.plan.placement_order.empty() && std::ranges::all_of(move.plan.existing_nodes, is_ours) &&
         std::ranges::all_of(move.plan.placement_order, is_ours_to_bind);
}

std::string Decision::objection_from_overruns(const Move& move) const {
  if (move.reason != DisruptionReason::kUnderutilized || overruns_.empty()) return "";
  std::set<const PodSpec*> asked;
  for (const Index pod : move.plan.placement_order) {
    const PodPtr& record = snapshot_.pods[pod];
    if (record && asked.insert(record->spec.get()).second &&
        overruns_.rule_out(record->spec, !move.plan.new_nodes.empty()))
      return concat("moving pods like ", record->meta.key(), " has twice taken more nodes than were planned");
  }
  return "";
}

std::string Decision::objection_to(const Move& move) const {
  if (std::string objection = objection_from_overruns(move); !objection.empty()) return objection;
  if (move.plan.placement_order.empty() || can_steer(move) || context_.settings.imitates_karpenter) return "";
  Problem after = snapshot_.problem;
  for (Node& node : after.nodes) node.deleting = node.deleting || !node.initialized;
  for (const NewNode& node : move.plan.new_nodes) after.nodes.push_back(node_of(after, node));
  for (const Index node : move.removed) after.nodes[node].deleting = true;
  std::vector<Index> pods = move.plan.placement_order;
  for (const Index pod : pods) after.pods[pod].node = kNone;
  for (std::uint64_t seed = 0; seed < kRehearsals; ++seed) {
    solver::Random(seed).shuffle(pods);
    if (const std::vector<Index> left = SchedulerModel(after, seed).schedule_all(pods); !left.empty())
      return concat("its pods would fit, but not as kube-scheduler places them: it might leave out ",
                    after.full_name(left.front()));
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
          guards_.remaining(pool, reason));
    }
  }
}

}  // namespace nodesmith::controller
