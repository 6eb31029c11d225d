#include "disruption/consolidate.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"
#include "disruption/daemons.hpp"
#include "disruption/draining.hpp"
#include "disruption/notices.hpp"
#include "disruption/search.hpp"
#include "disruption/slices.hpp"
#include "disruption/successors.hpp"
#include "model/applying.hpp"
#include "solver/deadline.hpp"
#include "solver/solve.hpp"

namespace nodesmith::disruption {
namespace {

// What avoiding twins may spend, in further searches and in the pods of all of them.
constexpr std::size_t kMostSearches = 6;
constexpr std::size_t kPodsToSearchAgain = 2'000;

// Where a search ends.
struct Ending {
  NetChange change;
  std::vector<std::vector<Blocker>> blockers;  // By node of the original.
};

class Consolidator {
 public:
  Consolidator(const Problem& problem, const Options& options, bool with_bound)
      : original_(problem), options_(options), with_bound_(with_bound), deadline_(options.solve) {
    complete_pdbs(original_);
    awaited_ = reserve_for_draining_nodes(original_, options);
    SolveOptions once = options.solve;
    once.time_limit_seconds.reset();
    once.with_order = true;
    const auto is_static = [](const NodePool& pool) { return pool.replicas.has_value(); };
    if (std::ranges::any_of(original_.pods, &Pod::is_pending) ||
        std::ranges::any_of(original_.pools, is_static))
      pending_ = solve(original_, once);
  }

  Consolidation run() && {
    // Looking for a drain order after every move is slow, and seldom needed.
    for (const bool checks_order : {false, true}) {
      Ending ending = search(checks_order, {});
      if (auto drain_order = find_drain_order(original_, ending.change, options_)) {
        avoid_twins(ending, *drain_order, checks_order);
        return result(std::move(ending), std::move(*drain_order));
      }
    }
    throw std::logic_error("no order was found for the pods of a plan");
  }

 private:
  [[nodiscard]] std::int64_t evictions_in(const NetChange& change) const {
    std::int64_t count = 0;
    for (PodIndex pod = 0; pod < original_.pods.size(); ++pod)
      count += change.destination[pod] != kNone && !original_.pods[pod].is_pending() ? 1 : 0;
    return count;
  }

  [[nodiscard]] Scope scope_of(const ConsolidationState& state, const Blockers& blockers,
                               bool checks_order) const {
    Scope scope{.joins_pools = true};  // Only the net change is made.
    for (NodeIndex node = 0; node < state.problem().nodes.size(); ++node) {
      if (blockers.main_blocker(node).empty() && !awaited_.contains(state.origin_of(node)))
        scope.candidates.push_back(node);
      // More pods would leave a node that is yet to be bought with too few options.
      const bool keeps_options =
          state.is_launched(node) && !original_.pools[blockers.pool_of(node)].min_values.empty();
      const Node& facts = state.problem().nodes[node];
      scope.receives.push_back(facts.initialized && facts.ready && !keeps_options);
    }
    if (options_.max_evictions) scope.most_evictions = *options_.max_evictions - evictions_in(state.change());

    if (!checks_order) return scope;
    scope.blocker = [this, &state](const Move& move) {
      ConsolidationState next = state;
      next.apply(move.removed, move.plan);
      return find_drain_order(original_, next.change(), options_)
                 ? ""
                 : "no order of evictions was found that keeps to the budgets and the pods' rules";
    };
    return scope;
  }

  // By node of the original. `found` is by node of the state: what the last search has said, if it ended.
  [[nodiscard]] std::vector<std::vector<Blocker>> blockers_in(const ConsolidationState& state,
                                                              std::vector<Blocker> found) const {
    std::vector<std::vector<Blocker>> known = Blockers(state.problem(), options_).of_all_nodes();
    std::vector<std::vector<Blocker>> all(original_.nodes.size());
    found.resize(known.size());
    for (NodeIndex node = 0; node < known.size(); ++node) {
      if (state.is_launched(node)) continue;
      std::vector<Blocker>& own = all[state.origin_of(node)] = std::move(known[node]);
      if (const auto source = awaited_.find(state.origin_of(node)); source != awaited_.end())
        own.push_back({BlockerCode::kKeepsRoom, "Node " + original_.nodes[source->second].name});
      if (own.empty())
        own.push_back(found[node].empty() ? Blocker{BlockerCode::kCutShort} : std::move(found[node]));
    }
    return all;
  }

  // A node that has no room for a DaemonSet's pod is replaced whatever that costs. Savings come after.
  [[nodiscard]] static Finding next_move(const Problem& problem, const Blockers& blockers, const Scope& scope,
                                         const Options& options) {
    std::vector<NodeIndex> too_small;
    std::ranges::set_intersection(scope.candidates, nodes_too_full_for_daemons(problem),
                                  std::back_inserter(too_small));
    if (!too_small.empty()) {
      Scope narrower = scope;
      narrower.candidates = std::move(too_small);
      if (Finding finding = find_replacement(problem, blockers, narrower, options); finding.move)
        return finding;
    }
    return find_consolidation(problem, blockers, scope, options);
  }

  // The nodes in `last` go only once nothing else is worth doing.
  Ending search(bool checks_order, std::set<NodeIndex> last) {
    ConsolidationState state(original_, pending_);
    std::vector<Blocker> found;
    std::optional<Slices> slices;
    if (deadline_.has_time_limit()) slices.emplace(deadline_, original_.pods.size());
    for (bool first = true; first || !(slices ? slices->deadline() : deadline_).is_over();) {
      const Blockers blockers(state.problem(), options_);
      Scope scope = scope_of(state, blockers, checks_order);
      std::erase_if(scope.candidates, [&](NodeIndex node) { return last.contains(state.origin_of(node)); });
      Options options = options_;
      scope.takes_all_if_it_can = slices && slices->narrow(state, blockers, scope.candidates);
      if (slices && !scope.takes_all_if_it_can)
        scope.seconds_to_refine = slices->deadline().seconds_left() / 2;
      // The first result is worth an overrun, but only of the smallest search.
      if (slices && !(first && slices->is_as_small_as_can_be()))
        options.shortcuts.give_up_at = &slices->deadline();
      Finding finding = next_move(state.problem(), blockers, scope, options);
      if (finding.move) state.apply(finding.move->removed, finding.move->plan);
      if (slices && finding.is_cut_short && first && !finding.move && !deadline_.stop_requested() &&
          slices->start_again())
        continue;
      first = false;
      if (finding.is_cut_short) break;
      if (slices) slices->note_search(evictions_in(state.change()));
      if (finding.move || scope.takes_all_if_it_can) continue;
      if (!std::exchange(last, {}).empty()) continue;
      found = std::move(finding.blockers);
      break;
    }
    return {state.change(), blockers_in(state, std::move(found))};
  }

  [[nodiscard]] double added_cost_of(const NetChange& change) const {
    double cost = 0;
    for (const NewNode& node : change.launched) cost += node.launch->price + options_.solve.node_cost;
    for (const NodeIndex node : change.removed)
      cost -= original_.nodes[node].price.value_or(0) + options_.solve.node_cost;
    return cost;
  }

  // One move may remove a node, and a later one launch its twin: a node of the same pool and type. This
  // searches again with such nodes left for last, all together and then each alone, as far as that is cheap.
  void avoid_twins(Ending& ending, DrainOrder& drain_order, bool checks_order) {
    if (original_.pods.size() >= kPodsToSearchAgain) return;
    const Blockers blockers(original_, options_);
    const auto churn = [&](const NetChange& change) {
      return std::pair(evictions_in(change), change.launched.size());
    };
    std::vector<std::set<NodeIndex>> attempts;
    const auto plan_attempts = [&] {
      const std::vector<NodeIndex> twins =
          twins_in(original_, blockers, ending.change.removed, ending.change.launched);
      attempts.clear();
      for (const NodeIndex node : std::views::reverse(twins)) attempts.push_back({node});
      if (twins.size() > 1) attempts.emplace_back(twins.begin(), twins.end());
    };
    plan_attempts();
    for (std::size_t left = std::min(kMostSearches, kPodsToSearchAgain / (original_.pods.size() + 1));
         left > 0 && !attempts.empty() && !deadline_.is_over(); --left) {
      Ending other = search(checks_order, std::move(attempts.back()));
      attempts.pop_back();
      if (added_cost_of(other.change) > added_cost_of(ending.change) + 1e-9 ||
          churn(other.change) >= churn(ending.change))
        continue;
      if (auto other_order = find_drain_order(original_, other.change, options_)) {
        ending = std::move(other);
        drain_order = std::move(*other_order);
        plan_attempts();
      }
    }
  }

  // Numbered in the order of their launch, under names that no node has had.
  std::vector<Index> name_new_nodes(NetChange& change, std::vector<DrainStep>& steps, Plan& plan) const {
    std::set<std::string> taken;
    for (const Node& node : original_.nodes) taken.insert({node.name, node.labels.get(label::kHostname)});
    std::vector<int> numbers(original_.pools.size());
    std::vector<Index> positions(change.launched.size());
    for (DrainStep& step : steps) {
      for (Index& launch : step.launch) {
        NewNode& node = plan.new_nodes.emplace_back(std::move(change.launched[launch]));
        do {
          node.name = concat(original_.pools[node.launch->pool].name, '-', ++numbers[node.launch->pool]);
        } while (taken.contains(node.name));
        launch = positions[launch] = static_cast<Index>(plan.new_nodes.size() - 1);
      }
    }
    return positions;
  }

  [[nodiscard]] double bound_of(const Consolidation& result) const {
    if (result.plan.hourly_cost == 0 || deadline_.stop_requested() ||
        (deadline_.is_over() && original_.pods.size() > kPodsToSearchAgain))
      return 0;
    Problem net = without_nodes(original_, result.removed);
    const std::vector<NodeIndex> placed = destinations(net, result.plan);
    keep_pods(net, [&](PodIndex pod) { return !net.pods[pod].is_pending() || placed[pod] != kNone; });
    const SolveOptions hard_rules{.preference_policy = PreferencePolicy::kIgnore,
                                  .min_values_policy = options_.solve.min_values_policy,
                                  .threads = options_.solve.threads,
                                  .headroom_percent = options_.solve.headroom_percent};
    const double cost = result.plan.hourly_cost;
    return std::min(cost, lower_bound_of(net, hard_rules, cost, {.give_up_at = &deadline_}));
  }

  Consolidation result(Ending ending, DrainOrder drain_order) {
    auto& [change, blockers] = ending;
    Consolidation out{
        .removed = change.removed, .steps = std::move(drain_order.steps), .evictions = evictions_in(change)};
    Plan& plan = out.plan;
    const std::vector<Index> positions = name_new_nodes(change, out.steps, plan);
    const std::size_t known = original_.nodes.size();
    std::vector<std::vector<PodIndex>> received(known);
    for (PodIndex pod = 0; pod < original_.pods.size(); ++pod) {
      const NodeIndex node = drain_order.destination[pod];
      if (node != kNone)
        (node < known ? received[node] : plan.new_nodes[positions[node - known]].pods).push_back(pod);
    }
    std::ranges::sort(out.removed);
    for (NodeIndex at = 0; at < known; ++at) {
      const Node& node = original_.nodes[at];
      if (!received[at].empty()) plan.existing_nodes.push_back({at, std::move(received[at])});
      if (node.pool.empty()) continue;
      out.cost_before += node.price.value_or(0);
      if (std::ranges::binary_search(out.removed, at)) continue;
      out.cost_after += node.price.value_or(0);
      out.kept.push_back({at, describe(blockers[at].front()), std::move(blockers[at])});
    }
    for (const NewNode& node : plan.new_nodes) plan.hourly_cost += node.launch->price;
    out.cost_after += plan.hourly_cost;
    plan.node_cost = options_.solve.node_cost * static_cast<double>(plan.new_nodes.size());
    plan.unschedulable = pending_.unschedulable;
    if (options_.solve.with_order) plan.placement_order = std::move(drain_order.order);
    if (with_bound_) plan.lower_bound = bound_of(out);
    out.notices = notices_of(original_, out);
    plan.interrupted = deadline_.stop_requested();
    plan.solve_seconds = deadline_.elapsed();
    return out;
  }

  Problem original_;
  const Options& options_;
  bool with_bound_;
  solver::Deadline deadline_;
  std::map<NodeIndex, NodeIndex> awaited_;  // See reserve_for_draining_nodes().
  Plan pending_;                            // For the pods that wait.
};

}  // namespace

Consolidation consolidate(const Problem& problem, const Options& options, bool with_bound) {
  if (!(options.min_saving_percent >= 0) || options.min_saving_percent > 100)
    throw std::invalid_argument("the minimum saving must be from 0 to 100");
  if (options.max_evictions.value_or(0) < 0)
    throw std::invalid_argument("the number of evictions must not be negative");
  return Consolidator(problem, options, with_bound).run();
}

Problem without_nodes(Problem problem, std::span<const NodeIndex> removed) {
  const Blockers blockers(problem, Time());
  const std::vector<ShapeIndex> successors = add_successor_shapes(problem, /*keep_gpu_memory=*/false);
  for (const NodeIndex node : removed) {
    problem.nodes[node].deleting = true;
    problem.nodes[node].labels = {};
    for (const PodIndex pod : blockers.pods_of(node)) {
      problem.pods[pod].node = kNone;
      problem.pods[pod].shape = successors[pod];
    }
  }
  return problem;
}

}  // namespace nodesmith::disruption
