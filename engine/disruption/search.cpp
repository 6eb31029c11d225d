#include "disruption/search.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

#include "model/text.hpp"

namespace nodesmith::disruption {
namespace {

// A larger move is better only if it saves this share of the price of the further nodes that it removes.
constexpr double kPriceOfDisturbance = 0.015;
// Up to here, every prefix, node and pair is worth a try.
constexpr std::size_t kFewNodes = 10;
constexpr std::size_t kFewInAHurry = 3;
constexpr int kMostRetries = 4;

// What each pod of a shape adds to the bill of a plan, on average: its node's price is shared by size.
std::vector<double> worth_by_shape(const Problem& problem, const Plan& plan, double node_cost) {
  std::vector<double> worth(problem.shapes.size());
  std::vector<int> pods(worth.size());
  for (const Index pod : plan.placement_order) ++pods[problem.pods[pod].shape];
  std::vector<double> sizes;
  for (const NewNode& node : plan.new_nodes) {
    const Resources& room =
        problem.pools[node.launch->pool].catalog->types[node.launch->instance_type].allocatable;
    sizes.clear();
    for (const Index pod : node.pods) {
      double& size = sizes.emplace_back(1e-6);
      for (const auto& [name, amount] : problem.shape_of(pod).requests) {
        if (name != resource::kPods)
          size += static_cast<double>(amount) / static_cast<double>(std::max<Amount>(1, room.get(name)));
      }
    }
    const double per_size = (node.launch->price + node_cost) / std::reduce(sizes.begin(), sizes.end());
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      const Index shape = problem.pods[node.pods[at]].shape;
      worth[shape] += sizes[at] * per_size / pods[shape];
    }
  }
  return worth;
}

class Search {
 public:
  Search(const Problem& problem, const Guards& guards, const Scope& scope, const Options& options)
      : guards_(guards),
        scope_(scope),
        options_(options),
        trials_(problem, guards, options, scope.receives, scope.objection),
        reasons_(problem.nodes.size()),
        waste_(problem.nodes.size()) {}

  Finding consolidate() && {
    std::vector<Index> podless;
    std::vector<Index> empty;
    std::vector<Index> spot;
    std::vector<Index> others;
    for (const Index node : scope_.candidates) {
      const bool is_gated = !options_.spot_to_spot && trials_.problem().nodes[node].labels.get(
                                                          label::kCapacityType) == capacity_type::kSpot;
      if (within_scope({node}).empty()) {
        reasons_[node] = concat("it has ", guards_.pods_of(node).size(), " pods, and only ",
                                scope_.most_evictions.value_or(0), " more evictions are allowed");
      } else if (guards_.consolidation_reason(node) == DisruptionReason::kEmpty) {
        (guards_.pods_of(node).empty() ? podless : empty).push_back(node);
      } else {
        (is_gated ? spot : others).push_back(node);
      }
    }
    remove_all_that_can_go(podless, DisruptionReason::kEmpty);
    if (!best_) remove_all_that_can_go(empty, DisruptionReason::kEmpty);
    if (!best_) {
      search_among(std::move(others));
      search_among(std::move(spot));
    }
    return finding();
  }

  Finding replace() && {
    remove_all_that_can_go(scope_.candidates, DisruptionReason::kDrifted);
    return finding();
  }

 private:
  Finding finding() {
    if (best_ && (scope_.refines || scope_.seconds_to_refine > 0))
      best_ = trials_.refine(std::move(*best_), scope_.seconds_to_refine);
    return {best_ ? std::optional(std::move(best_->move)) : std::nullopt, std::move(reasons_)};
  }

  [[nodiscard]] static double merit(const Move& move) {
    return move.saving - (kPriceOfDisturbance * move.removed_price);
  }

  // The nodes in order, less those that would take a move past its limits.
  [[nodiscard]] std::vector<Index> within_scope(const std::vector<Index>& nodes) const {
    std::vector<int> places = scope_.most_nodes;
    std::int64_t evictions = scope_.most_evictions.value_or(std::numeric_limits<std::int64_t>::max());
    std::vector<Index> taken;
    for (const Index node : nodes) {
      const std::int64_t pods = std::ssize(guards_.pods_of(node));
      if (pods > evictions || (!places.empty() && places[guards_.pool_of(node)]-- <= 0)) continue;
      evictions -= pods;
      taken.push_back(node);
    }
    return taken;
  }

  // Returns whether it is now the best.
  bool consider(Outcome outcome) {
    const auto is_better = [&] {
      return outcome.why_not.empty() && (!best_ || merit(outcome.move) > merit(best_->move));
    };
    const bool is_sound = is_better();
    if (is_sound) outcome = trials_.settle(std::move(outcome));
    if (is_better()) {
      best_ = std::move(outcome);
      return true;
    }
    // An objection to a move that would pay is most to the point, and then what a node's own trial says.
    for (const Index node : outcome.move.removed) {
      if (objected_.contains(node)) continue;
      if (is_sound) objected_.insert(node);
      if (is_sound || outcome.move.removed.size() == 1 || (reasons_[node].empty() && outcome.stuck.empty()))
        reasons_[node] = outcome.why_not;
    }
    return false;
  }

  // Nodes with a pod that finds no place are taken out of `nodes`, so that they do not hold back the rest.
  Outcome run_without_stuck(std::vector<Index>& nodes, DisruptionReason reason, bool in_scope) {
    for (int retries = kMostRetries;; --retries) {
      Outcome outcome = trials_.run(in_scope ? within_scope(nodes) : nodes, reason);
      const std::set<Index> stuck(outcome.stuck.begin(), outcome.stuck.end());
      if (stuck.empty() || stuck.size() == nodes.size() || retries == 0) return outcome;
      for (const Index node : stuck) reasons_[node] = "one of its pods finds no other place";
      std::erase_if(nodes, [&](Index node) { return stuck.contains(node); });
    }
  }

  // Each costs about as much as a look at the whole cluster.
  [[nodiscard]] std::size_t affordable_trials() const {
    if (scope_.hurried) return kFewInAHurry;
    return std::clamp<std::size_t>(100'000 / (trials_.problem().pods.size() + 1), 3, 50);
  }

  [[nodiscard]] std::size_t few() const { return scope_.hurried ? kFewInAHurry : kFewNodes; }

  void try_singly(const std::vector<Index>& nodes, DisruptionReason reason, bool until_one_works) {
    for (const Index node : std::span(nodes).first(std::min(nodes.size(), affordable_trials()))) {
      if (consider(trials_.run({&node, 1}, reason)) && until_one_works) return;
    }
  }

  void remove_all_that_can_go(const std::vector<Index>& nodes, DisruptionReason reason) {
    std::vector<Index> free = nodes;
    if (within_scope(free).empty() || consider(run_without_stuck(free, reason, /*in_scope=*/true))) return;
    if (nodes.size() > 1) try_singly(nodes, reason, /*until_one_works=*/true);
  }

  // Planning all their pods afresh shows what each is worth, and so how much of each node's price is waste.
  void rank(std::vector<Index>& nodes, const Plan& afresh) {
    const Problem& problem = trials_.problem();
    const std::vector<double> worth = worth_by_shape(problem, afresh, options_.solve.node_cost);
    for (const Index node : nodes) {
      waste_[node] = trials_.price_of(node);
      for (const Index pod : guards_.pods_of(node)) waste_[node] -= worth[problem.pods[pod].shape];
    }
    std::ranges::stable_sort(nodes, std::greater(),
                             [&](Index node) { return waste_[node] / guards_.disturbance_of(node); });
  }

  [[nodiscard]] bool is_promising(std::span<const Index> nodes, double saving_of_all) const {
    double price = 0;
    double waste = 0;
    for (const Index node : nodes) {
      price += trials_.price_of(node);
      waste += waste_[node];
    }
    const double needed = price * options_.min_saving_percent / 100;
    // Where the nodes beat a fresh plan, that plan says little of what some of them could save.
    return saving_of_all >= needed || (saving_of_all < -1e-9 && waste >= needed);
  }

  void try_prefixes(const std::vector<Index>& ranked, std::size_t longest, double saving_of_all) {
    int misses = 0;
    for (std::size_t count = longest; count > 1 && misses < 2;) {
      const auto prefix = std::span(ranked).first(count);
      if (is_promising(prefix, saving_of_all))
        misses = consider(trials_.run(prefix, DisruptionReason::kUnderutilized)) || !best_ ? 0 : misses + 1;
      const std::size_t fifths = best_ && !scope_.hurried ? 4 : 3;
      count = count <= few() ? count - 1 : count * fifths / 5;
    }
  }

  void try_pairs(const std::vector<Index>& ranked, double saving_of_all) {
    for (std::size_t second = 2; second < ranked.size() && !best_; ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const std::vector<Index> pair = within_scope({ranked[first], ranked[second]});
        if (pair.size() == 2 && is_promising(pair, saving_of_all))
          consider(trials_.run(pair, DisruptionReason::kUnderutilized));
      }
    }
  }

  void search_among(std::vector<Index> nodes) {
    if (nodes.empty()) return;
    const std::vector<Index> all = nodes;
    Outcome afresh = run_without_stuck(nodes, DisruptionReason::kUnderutilized, /*in_scope=*/false);
    const double saving_of_all = afresh.move.saving;
    rank(nodes, afresh.move.plan);
    const std::vector<Index> allowed = within_scope(nodes);
    const bool allows_all = allowed.size() == afresh.move.removed.size() && allowed.size() == nodes.size();
    if (allows_all) afresh.move.removed = nodes;
    if (allows_all || !afresh.why_not.empty()) consider(std::move(afresh));
    if (all.size() == 1 || (best_ && scope_.takes_all_if_it_can)) return;
    try_prefixes(allowed, allowed.size() - (allows_all ? 1 : 0), saving_of_all);

    // A pod that was stuck among many may have a place when its node goes alone.
    const std::set<Index> ranked(nodes.begin(), nodes.end());
    std::ranges::copy_if(all, std::back_inserter(nodes), [&](Index node) { return !ranked.contains(node); });
    if (!best_ || nodes.size() <= few())
      try_singly(nodes, DisruptionReason::kUnderutilized, /*until_one_works=*/false);
    if (nodes.size() <= few()) try_pairs(nodes, saving_of_all);
    for (const Index node : all) {
      if (reasons_[node].empty())
        reasons_[node] = "no move that saves enough was found within the limits on evictions and nodes";
    }
  }

  const Guards& guards_;
  const Scope& scope_;
  const Options& options_;
  Trials trials_;
  std::optional<Outcome> best_;
  std::vector<std::string> reasons_;
  std::set<Index> objected_;
  std::vector<double> waste_;  // By node, an hour.
};

}  // namespace

Finding find_consolidation(const Problem& problem, const Guards& guards, const Scope& scope,
                           const Options& options) {
  return Search(problem, guards, scope, options).consolidate();
}

Finding find_replacement(const Problem& problem, const Guards& guards, const Scope& scope,
                         const Options& options) {
  return Search(problem, guards, scope, options).replace();
}

}  // namespace nodesmith::disruption
