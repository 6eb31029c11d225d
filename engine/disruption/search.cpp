#include "disruption/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "disruption/estimates.hpp"

namespace nodesmith::disruption {
namespace {

// A larger move is better only if it saves this share of the price of the further nodes that it removes.
constexpr double kPriceOfDisturbance = 0.015;
// Up to here, every prefix, node and pair is worth a try.
constexpr std::size_t kFewNodes = 10;
constexpr std::size_t kFewWhenQuick = 3;
constexpr std::size_t kSinglesWhenQuick = 5;  // Of each ranking, where disruption has a cost.
constexpr int kMostRetries = 4;
constexpr int kMostNarrowings = 8;
// A move of more pods than this is simulated only if it can be expected to pay.
constexpr std::size_t kManyPods = 2'000;
constexpr double kShareWorthARun = 0.02;  // Of such a move's pods.

// What each pod of a shape adds to the bill of a plan, on average: its node's price is shared by size.
std::vector<double> worth_by_shape(const Problem& problem, const Plan& plan, double node_cost) {
  std::vector<double> worth(problem.shapes.size());
  std::vector<int> pods(worth.size());
  for (const PodIndex pod : plan.placement_order) ++pods[problem.pods[pod].shape];
  std::vector<double> sizes;
  for (const NewNode& node : plan.new_nodes) {
    const Resources& available =
        problem.pools[node.launch->pool].catalog->types[node.launch->instance_type].allocatable;
    sizes.clear();
    for (const PodIndex pod : node.pods) {
      double& size = sizes.emplace_back(1e-6);
      for (const auto& [name, amount] : problem.shape_of(pod).requests) {
        if (name != resource::kPods)
          size += static_cast<double>(amount) / static_cast<double>(std::max<Amount>(1, available.get(name)));
      }
    }
    const double per_size = (node.launch->price + node_cost) / std::reduce(sizes.begin(), sizes.end());
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      const ShapeIndex shape = problem.pods[node.pods[at]].shape;
      worth[shape] += sizes[at] * per_size / pods[shape];
    }
  }
  return worth;
}

class MoveSearch {
 public:
  MoveSearch(const Problem& problem, const Blockers& blockers, const Scope& scope, const Options& options)
      : blockers_(blockers),
        scope_(scope),
        options_(options),
        simulation_(problem, blockers, options, scope.receives, scope.blocker,
                    scope.joins_pools || !options.safeguards.judges_parts),
        reasons_(problem.nodes.size()),
        waste_(problem.nodes.size()) {}

  Finding consolidate() && {
    return finding(DisruptionReason::kUnderutilized, [this] { search_for_saving(); });
  }

  Finding replace() && {
    return finding(DisruptionReason::kDrifted,
                   [this] { remove_all_that_can_go(scope_.candidates, DisruptionReason::kDrifted); });
  }

 private:
  Finding finding(DisruptionReason reason, const auto& search) {
    bool is_cut_short = false;
    try {
      search();
      if (!best_) try_gangs(reason);
      // A longer solve begins with the usual one.
      if (launches() && (scope_.refines || scope_.seconds_to_refine > 2 * best_->move.plan.solve_seconds))
        consider(simulation_.run_longer(best_->move.removed, best_->move.reason, scope_.seconds_to_refine));
      if (launches() && best_->move.reason != DisruptionReason::kDrifted) keep_needless_nodes();
    } catch (const Interrupted&) {
      is_cut_short = true;
    }
    std::vector<std::string> words;
    words.reserve(reasons_.size());
    for (const Blocker& blocker : reasons_) words.push_back(describe(blocker));
    return {best_ ? std::optional(std::move(best_->move)) : std::nullopt, std::move(reasons_),
            std::move(words), is_cut_short};
  }

  [[nodiscard]] std::size_t pods_on(std::span<const NodeIndex> nodes) const {
    std::size_t pods = 0;
    for (const NodeIndex node : nodes) pods += blockers_.pods_of(node).size();
    return pods;
  }
  [[nodiscard]] double price_of(std::span<const NodeIndex> nodes) const {
    double price = 0;
    for (const NodeIndex node : nodes) price += simulation_.price_of(node);
    return price;
  }

  void search_for_saving() {
    std::vector<NodeIndex> podless;
    std::vector<NodeIndex> empty;
    std::vector<NodeIndex> spot;
    std::vector<NodeIndex> others;
    for (const NodeIndex node : scope_.candidates) {
      const bool is_gated = !options_.spot_to_spot && simulation_.problem().nodes[node].labels.get(
                                                          label::kCapacityType) == capacity_type::kSpot;
      if (scope_.most_evictions && std::ssize(blockers_.pods_of(node)) > *scope_.most_evictions) {
        reasons_[node] = {.code = BlockerCode::kEvictionLimit,
                          .numbers = {static_cast<double>(blockers_.pods_of(node).size()),
                                      static_cast<double>(*scope_.most_evictions)}};
      } else if (within_scope({node}, blockers_.consolidation_reason(node)).empty()) {
        reasons_[node] = {BlockerCode::kPoolAtLimit, "NodePool " + simulation_.problem().nodes[node].pool};
      } else if (blockers_.consolidation_reason(node) == DisruptionReason::kEmpty) {
        (blockers_.pods_of(node).empty() ? podless : empty).push_back(node);
      } else {
        (is_gated ? spot : others).push_back(node);
      }
    }
    remove_all_that_can_go(podless, DisruptionReason::kEmpty);
    if (!best_) remove_all_that_can_go(empty, DisruptionReason::kEmpty);
    if (!best_) {
      search_among(others);
      search_among(spot);
    }
  }

  [[nodiscard]] bool launches() const { return best_ && !best_->move.plan.new_nodes.empty(); }

  [[nodiscard]] static double net_saving(const Move& move) { return move.saving - move.disruption_cost; }

  [[nodiscard]] static double merit(double saving, double removed_price) {
    return saving - (kPriceOfDisturbance * removed_price);
  }

  [[nodiscard]] bool beats_best(double saving, double removed_price, std::size_t evictions) const {
    if (!best_) return true;
    const double gain =
        merit(saving, removed_price) - merit(net_saving(best_->move), best_->move.removed_price);
    return std::abs(gain) > 1e-12 ? gain > 0 : evictions < best_->move.plan.placement_order.size();
  }

  // The nodes in order, less those that would take a move past its limits.
  [[nodiscard]] std::vector<NodeIndex> within_scope(
      const std::vector<NodeIndex>& nodes, DisruptionReason reason = DisruptionReason::kUnderutilized) const {
    std::vector<int> places = scope_.most_nodes;
    std::vector<int> out_of_service(places.size());
    const auto takes_a_place = [&](NodeIndex node) {
      const Index pool = blockers_.pool_of(node);
      return blockers_.is_out_of_service(node)
                 ? out_of_service[pool]++ < blockers_.remaining_out_of_service(pool, reason)
                 : places[pool]-- > 0;
    };
    std::int64_t evictions = scope_.most_evictions.value_or(std::numeric_limits<std::int64_t>::max());
    std::vector<NodeIndex> taken;
    for (const NodeIndex node : nodes) {
      const std::int64_t pods = std::ssize(blockers_.pods_of(node));
      if (pods > evictions || (!places.empty() && !takes_a_place(node))) continue;
      evictions -= pods;
      taken.push_back(node);
    }
    return taken;
  }

  // Tries again without the parts that do not pay. The rest is planned afresh, since its pods' rules or a
  // pool's limit may have relied on those.
  SimulatedMove run_worthwhile_parts(SimulatedMove outcome) {
    for (int left = kMostNarrowings; left > 0 && !outcome.worthwhile.removed.empty(); --left) {
      std::vector<NodeIndex> nodes = std::move(outcome.worthwhile.removed);
      sort_by_waste(nodes);
      nodes = within_scope(nodes, outcome.move.reason);
      if (nodes.empty()) break;
      outcome = simulation_.run(nodes, outcome.move.reason);
    }
    return outcome;
  }

  // Returns whether it, or some of it, is now the best.
  bool consider(SimulatedMove outcome) {
    if (const MovePart& rest = outcome.worthwhile;
        !rest.removed.empty() && beats_best(rest.saving() - rest.disruption_cost, rest.removed_price,
                                            outcome.move.plan.placement_order.size()))
      outcome = run_worthwhile_parts(std::move(outcome));
    const auto is_better = [&] {
      const Move& move = outcome.move;
      return outcome.why_not.empty() &&
             beats_best(net_saving(move), move.removed_price, move.plan.placement_order.size());
    };
    const bool is_sound = is_better();
    if (is_sound) outcome = simulation_.settle(std::move(outcome));
    if (is_better()) {
      best_ = std::move(outcome);
      return true;
    }
    // The best reason for a node to stay is what blocks a move that would pay, and then what its removal
    // alone gives.
    for (const NodeIndex node : outcome.move.removed) {
      if (blocked_.contains(node)) continue;
      if (is_sound) blocked_.insert(node);
      if (is_sound || outcome.move.removed.size() == 1 || (reasons_[node].empty() && outcome.stuck.empty()))
        reasons_[node] = outcome.why_not;
    }
    return false;
  }

  // Nodes with a pod that finds no place are taken out of `nodes`, so that they do not hold back the rest.
  SimulatedMove run_without_stuck(std::vector<NodeIndex>& nodes, DisruptionReason reason, bool in_scope) {
    for (int retries = kMostRetries;; --retries) {
      SimulatedMove outcome = simulation_.run(in_scope ? within_scope(nodes, reason) : nodes, reason);
      const std::set<NodeIndex> stuck(outcome.stuck.begin(), outcome.stuck.end());
      if (stuck.empty() || stuck.size() == nodes.size() || retries == 0) return outcome;
      for (const NodeIndex node : stuck)
        reasons_[node] = {outcome.move.plan.unschedulable.empty() ? BlockerCode::kReplicasTooClose
                                                                  : BlockerCode::kNoPlace};
      std::erase_if(nodes, [&](NodeIndex node) { return stuck.contains(node); });
    }
  }

  // Each costs about as much as a look at the whole cluster.
  [[nodiscard]] std::size_t affordable_runs() const {
    if (scope_.quick) return kFewWhenQuick;
    return std::clamp<std::size_t>(100'000 / (simulation_.problem().pods.size() + 1), 3, 50);
  }

  [[nodiscard]] std::size_t few() const { return scope_.quick ? kFewWhenQuick : kFewNodes; }

  void try_singly(const std::vector<NodeIndex>& nodes, DisruptionReason reason, bool until_one_works) {
    for (const NodeIndex node : std::span(nodes).first(std::min(nodes.size(), affordable_runs()))) {
      if (consider(simulation_.run({&node, 1}, reason)) && until_one_works) return;
    }
  }

  // A ranking of single nodes seldom brings those of a gang together.
  void try_gangs(DisruptionReason reason) {
    const std::set<NodeIndex> candidates(scope_.candidates.begin(), scope_.candidates.end());
    std::size_t runs_left = affordable_runs();
    for (const NodeIndex node : scope_.candidates) {
      std::vector<NodeIndex> nodes;
      std::ranges::copy_if(blockers_.gang_nodes(node), std::back_inserter(nodes),
                           [&](NodeIndex other) { return candidates.contains(other); });
      if (Blocker blocker = blockers_.gang_blocker(node, within_scope(nodes, reason), reason);
          !blocker.empty()) {
        reasons_[node] = std::move(blocker);
      } else if (nodes.size() > 1 && node == nodes.front() && runs_left > 0) {
        --runs_left;
        for (const NodeIndex other : nodes) reasons_[other] = {BlockerCode::kNoMove};
        SimulatedMove outcome = simulation_.run(nodes, reason);
        for (const NodeIndex other : outcome.why_not.empty() ? std::vector<NodeIndex>() : nodes)
          reasons_[other] = outcome.why_not;
        if (consider(std::move(outcome))) return;
      }
    }
  }

  // Unless the scope joins pools, those of the first pool of which any can.
  void remove_all_that_can_go(std::vector<NodeIndex> nodes, DisruptionReason reason) {
    // Those that are not Ready come first, since their going frees the budget.
    std::ranges::stable_partition(nodes, [&](NodeIndex node) { return blockers_.is_out_of_service(node); });
    while (!nodes.empty() && !best_) {
      const auto later =
          std::ranges::stable_partition(nodes, [&, first = blockers_.pool_of(nodes.front())](NodeIndex node) {
            return scope_.joins_pools || !options_.safeguards.judges_parts ||
                   blockers_.pool_of(node) == first;
          });
      std::vector<NodeIndex> batch(nodes.begin(), later.begin());
      nodes.erase(nodes.begin(), later.begin());
      std::erase_if(batch, [&](NodeIndex node) { return within_scope({node}, reason).empty(); });
      std::vector<NodeIndex> free = batch;
      if (batch.empty() || consider(run_without_stuck(free, reason, /*in_scope=*/true))) continue;
      if (batch.size() > 1) try_singly(batch, reason, /*until_one_works=*/true);
    }
  }

  // Whether the best move saves about as much without these of its nodes. If so, it now leaves them.
  bool try_keeping(std::span<const NodeIndex> nodes) {
    const auto moved = static_cast<double>(best_->move.plan.placement_order.size());
    if (moved > kManyPods && static_cast<double>(pods_on(nodes)) < kShareWorthARun * moved) return false;
    const std::set<NodeIndex> kept(nodes.begin(), nodes.end());
    std::vector<NodeIndex> rest = best_->move.removed;
    if (std::erase_if(rest, [&](NodeIndex node) { return kept.contains(node); }) == 0 || rest.empty())
      return false;
    const auto will_do = [&](const SimulatedMove& outcome) {
      return outcome.why_not.empty() &&
             !saves_enough(net_saving(best_->move) - net_saving(outcome.move),
                           best_->move.removed_price - outcome.move.removed_price, options_);
    };
    SimulatedMove outcome = run_worthwhile_parts(simulation_.run(rest, best_->move.reason));
    if (will_do(outcome)) outcome = simulation_.settle(std::move(outcome));
    if (!will_do(outcome)) return false;
    best_ = std::move(outcome);
    return true;
  }

  // A node can ride along within a part too, when its pods are mixed with others' on the new nodes. The
  // likeliest are those whose twins are launched, and then those with the least waste.
  void keep_needless_nodes() {
    const auto twins = [&] {
      return twins_in(simulation_.problem(), blockers_, best_->move.removed, best_->move.plan.new_nodes);
    };
    const std::size_t most_runs = std::min(few(), affordable_runs());
    std::vector<NodeIndex> suspects = twins();
    for (std::size_t count = suspects.size(), attempt = 0; count > 1 && attempt < most_runs; ++attempt) {
      const bool kept = try_keeping(std::span(suspects).first(count));
      if (kept) suspects = twins();
      count = kept ? suspects.size() : count / 2;
    }
    if (const std::vector<NodeIndex>& removed = best_->move.removed; removed.size() <= kFewNodes) {
      for (const NodeIndex node : std::views::reverse(removed)) {
        if (std::ranges::count(suspects, node) == 0) suspects.push_back(node);
      }
    }
    for (const NodeIndex node : std::span(suspects).first(std::min(suspects.size(), most_runs))) {
      if (launches()) try_keeping({&node, 1});
    }
  }

  void sort_by_waste(std::vector<NodeIndex>& nodes) const {
    std::ranges::stable_sort(nodes, std::greater(),
                             [&](NodeIndex node) { return waste_[node] / blockers_.disturbance_of(node); });
  }

  // What each pod is worth, by shape, shows how much of each node's price is waste.
  void rank(std::vector<NodeIndex>& nodes, const std::vector<double>& worth) {
    const Problem& problem = simulation_.problem();
    for (const NodeIndex node : nodes) {
      waste_[node] = simulation_.price_of(node);
      for (const PodIndex pod : blockers_.pods_of(node)) waste_[node] -= worth[problem.pods[pod].shape];
    }
    sort_by_waste(nodes);
  }

  [[nodiscard]] double waste_of(std::span<const NodeIndex> nodes) const {
    double waste = 0;
    for (const NodeIndex node : nodes) waste += waste_[node];
    return waste;
  }

  // What a look at all the candidates together has shown.
  struct Prospect {
    double saving_of_all = 0;
    // Only of an appraisal: what the free space on the other nodes is worth. A plan's worths allow for it.
    std::optional<double> free_space;
  };

  [[nodiscard]] bool is_promising(std::span<const NodeIndex> nodes, const Prospect& prospect) const {
    const double price = price_of(nodes);
    const double needed = price * options_.min_saving_percent / 100;
    const double expected = waste_of(nodes) + prospect.free_space.value_or(0);
    if (best_ && best_->move.plan.placement_order.size() > kManyPods && !beats_best(expected, price, kNone))
      return false;
    if (prospect.free_space) return std::min(prospect.saving_of_all, expected) >= needed;
    // Where the nodes beat a fresh plan, that plan says little of what some of them could save.
    return prospect.saving_of_all >= needed || (prospect.saving_of_all < -1e-9 && expected >= needed);
  }

  void try_prefixes(std::vector<NodeIndex> ranked, std::size_t longest, const Prospect& prospect) {
    int misses = 0;
    for (std::size_t count = longest; count > 1 && misses < 2;) {
      std::vector<NodeIndex> prefix(ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(count));
      if (is_promising(prefix, prospect)) {
        // An appraisal has not shown which nodes are stuck.
        const bool is_best =
            consider(prospect.free_space
                         ? run_without_stuck(prefix, DisruptionReason::kUnderutilized, /*in_scope=*/false)
                         : simulation_.run(prefix, DisruptionReason::kUnderutilized));
        misses = is_best || !best_ ? 0 : misses + 1;
        std::ranges::copy(prefix, ranked.begin());
        count = prefix.size();
      }
      const std::size_t fifths = best_ && !scope_.quick ? 4 : 3;
      count = count <= few() ? count - 1 : count * fifths / 5;
    }
  }

  void try_pairs(const std::vector<NodeIndex>& ranked, const Prospect& prospect) {
    for (std::size_t second = 2; second < ranked.size() && !best_; ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const std::vector<NodeIndex> pair = within_scope({ranked[first], ranked[second]});
        if (pair.size() == 2 && is_promising(pair, prospect))
          consider(simulation_.run(pair, DisruptionReason::kUnderutilized));
      }
    }
  }

  // Searches among many pods without planning them all, if they cannot all go in one move that pays. Returns
  // whether it did.
  bool search_by_appraisal(std::vector<NodeIndex> nodes) {
    if (pods_on(nodes) <= kManyPods || scope_.takes_all_if_it_can) return false;
    const Appraisal appraisal = simulation_.appraise(nodes);
    const double price = price_of(nodes);
    const double most = price - appraisal.bound;
    rank(nodes, appraisal.worth);
    const std::vector<NodeIndex> allowed = within_scope(nodes);
    if (allowed.size() == nodes.size() && saves_enough(most, price, options_)) return false;
    try_prefixes(allowed, allowed.size(), {most, std::max(0.0, most - waste_of(nodes))});
    if (!best_) try_singly(nodes, DisruptionReason::kUnderutilized, /*until_one_works=*/false);
    return true;
  }

  // Where disruption has a cost, few sets of nodes are worth it, and an estimate shows which may be.
  void search_by_disruption_cost(const std::vector<NodeIndex>& nodes) {
    const Estimates estimates(simulation_, blockers_, options_, nodes);
    for (const NodeIndex node : nodes) waste_[node] = estimates.waste_of(node);
    const std::size_t singles = scope_.quick ? kSinglesWhenQuick : affordable_runs();
    std::set<std::uint64_t> tried;
    for (const std::vector<NodeIndex>& set : estimates.likely_sets(singles)) {
      std::vector<NodeIndex> some = within_scope(set);
      const double hope = estimates.net_saving_of(some);
      if (hope <= 0 || !beats_best(hope, price_of(some), 0)) continue;
      const std::uint64_t key = Shortfalls::key_of(simulation_.problem(), some);
      Shortfalls* const known = scope_.shortfalls;
      if (!tried.insert(key).second || (known != nullptr && known->rule_out(key, hope, options_.now)))
        continue;
      SimulatedMove outcome = run_without_stuck(some, DisruptionReason::kUnderutilized, /*in_scope=*/false);
      const double shortfall = -net_saving(outcome.move);
      if (!consider(std::move(outcome)) && known != nullptr && (shortfall > 0 || !best_))
        known->note(key, hope, shortfall, options_.now);
    }
    // An estimate can miss a move, and cannot say why a node stays.
    if (!best_ && !scope_.quick)
      try_singly(nodes, DisruptionReason::kUnderutilized, /*until_one_works=*/false);
  }

  void search_among(const std::vector<NodeIndex>& nodes) {
    if (nodes.empty()) return;
    if (!options_.disruption_costs.empty() && !scope_.takes_all_if_it_can) {
      search_by_disruption_cost(nodes);
    } else if (!search_by_appraisal(nodes)) {
      search_by_plan(nodes);
    }
    for (const NodeIndex node : nodes) {
      if (reasons_[node].empty())
        reasons_[node] = {scope_.most_evictions || !scope_.most_nodes.empty()
                              ? BlockerCode::kNoMoveWithinLimits
                              : BlockerCode::kNoMove};
    }
  }

  void search_by_plan(std::vector<NodeIndex> nodes) {
    const std::vector<NodeIndex> all = nodes;
    SimulatedMove afresh = run_without_stuck(nodes, DisruptionReason::kUnderutilized, /*in_scope=*/false);
    const Prospect prospect{afresh.move.saving};
    rank(nodes, worth_by_shape(simulation_.problem(), afresh.move.plan, options_.solve.node_cost));
    std::vector<NodeIndex> allowed = within_scope(nodes);
    const bool allows_all = allowed.size() == afresh.move.removed.size() && allowed.size() == nodes.size();
    if (allows_all) afresh.move.removed = nodes;
    const bool is_narrowed =
        (allows_all || !afresh.why_not.empty()) && consider(std::move(afresh)) && !scope_.joins_pools;
    if (all.size() == 1 || (best_ && scope_.takes_all_if_it_can)) return;
    if (is_narrowed) {
      // With the other pools' nodes, each run would need a second one without them.
      std::set<Index> pools;
      for (const NodeIndex node : best_->move.removed) pools.insert(blockers_.pool_of(node));
      std::erase_if(allowed, [&](NodeIndex node) { return !pools.contains(blockers_.pool_of(node)); });
    }
    try_prefixes(allowed, allowed.size() - (allows_all ? 1 : 0), prospect);

    // A pod that was stuck among many may have a place when its node goes alone.
    const std::set<NodeIndex> ranked(nodes.begin(), nodes.end());
    std::ranges::copy_if(all, std::back_inserter(nodes),
                         [&](NodeIndex node) { return !ranked.contains(node); });
    if (!best_ || nodes.size() <= few())
      try_singly(nodes, DisruptionReason::kUnderutilized, /*until_one_works=*/false);
    if (nodes.size() <= few()) try_pairs(nodes, prospect);
  }

  const Blockers& blockers_;
  const Scope& scope_;
  const Options& options_;
  SchedulingSimulation simulation_;
  std::optional<SimulatedMove> best_;
  std::vector<Blocker> reasons_;
  std::set<NodeIndex> blocked_;
  std::vector<double> waste_;  // By node, an hour.
};

}  // namespace

Finding find_consolidation(const Problem& problem, const Blockers& blockers, const Scope& scope,
                           const Options& options) {
  return MoveSearch(problem, blockers, scope, options).consolidate();
}

Finding find_replacement(const Problem& problem, const Blockers& blockers, const Scope& scope,
                         const Options& options) {
  return MoveSearch(problem, blockers, scope, options).replace();
}

}  // namespace nodesmith::disruption
