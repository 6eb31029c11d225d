#include "disruption/like_karpenter.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/random.hpp"

namespace nodesmith::disruption {
namespace {

constexpr std::size_t kMostNodesInAMove = 100;

Options like_karpenter(Options options) {
  options.safeguards = kNoSafeguards;
  options.solve.keep_apart = false;
  return options;
}

class PrefixSearch {
 public:
  PrefixSearch(const Problem& problem, const Blockers& blockers, const Scope& scope, const Options& options)
      : blockers_(blockers),
        scope_(scope),
        has_spot_gate_(options.spot_to_spot),
        options_(like_karpenter(options)),
        simulation_(problem, blockers, options_, scope.receives, nullptr, /*joins_pools=*/true) {}

  std::optional<Move> run() && {
    std::vector<NodeIndex> empty;
    std::vector<NodeIndex> others;
    for (const NodeIndex node : scope_.candidates)
      (blockers_.consolidation_reason(node) == DisruptionReason::kEmpty ? empty : others).push_back(node);
    if (empty = within_budget(empty); !empty.empty()) return Move{DisruptionReason::kEmpty, std::move(empty)};

    std::ranges::stable_sort(others, std::greater(), [&](NodeIndex node) {
      return simulation_.price_of(node) / blockers_.disturbance_of(node);
    });
    if (auto move = longest_prefix(within_budget(others))) return move;
    for (const NodeIndex node : others) {
      if (auto move = attempt({&node, 1})) return move;
    }
    return std::nullopt;
  }

  std::optional<Move> validate(const Plan& earlier) && {
    const std::vector<NodeIndex>& nodes = scope_.candidates;
    const auto is_empty = [&](NodeIndex node) {
      return blockers_.consolidation_reason(node) == DisruptionReason::kEmpty;
    };
    if (within_budget(nodes).size() < nodes.size()) return std::nullopt;
    if (std::ranges::all_of(nodes, is_empty)) return Move{DisruptionReason::kEmpty, nodes};
    auto move = attempt(nodes);
    if (!move || move->plan.new_nodes.size() != earlier.new_nodes.size()) return std::nullopt;
    if (earlier.new_nodes.empty()) return move;
    const NewNode& now = move->plan.new_nodes.front();
    const Launch& chosen = *earlier.new_nodes.front().launch;
    const bool still_does = now.launch->pool == chosen.pool &&
                            std::ranges::count(*now.instance_type_options, chosen.instance_type) > 0;
    return still_does ? move : std::nullopt;
  }

 private:
  [[nodiscard]] std::vector<NodeIndex> within_budget(std::vector<NodeIndex> nodes) const {
    std::vector<int> places = scope_.most_nodes;
    std::erase_if(nodes, [&](NodeIndex node) { return places[blockers_.pool_of(node)]-- <= 0; });
    return nodes;
  }

  std::optional<Move> longest_prefix(const std::vector<NodeIndex>& nodes) {
    std::optional<Move> best;
    for (std::size_t least = 2, most = std::min(nodes.size(), kMostNodesInAMove); least <= most;) {
      const std::size_t count = (least + most) / 2;
      if (auto move = attempt(std::span(nodes).first(count))) {
        best = std::move(move);
        least = count + 1;
      } else {
        most = count - 1;
      }
    }
    return best;
  }

  std::optional<Move> attempt(std::span<const NodeIndex> nodes) {
    options_.solve.seed = random_.next();
    // One node that is not spot lets a move past the gate.
    options_.spot_to_spot =
        has_spot_gate_ || std::ranges::any_of(nodes, [&](NodeIndex node) {
          return simulation_.problem().nodes[node].labels.get(label::kCapacityType) != capacity_type::kSpot;
        });
    SimulatedMove outcome = simulation_.run(nodes, DisruptionReason::kUnderutilized);
    const std::vector<NewNode>& bought = outcome.move.plan.new_nodes;
    if (!outcome.why_not.empty() || bought.size() > 1) return std::nullopt;
    // It does not give up a node to buy one of the same type.
    const auto is_bought_again = [&](NodeIndex node) {
      return simulation_.problem().nodes[node].labels.get(label::kInstanceType) ==
             bought.front().launch->labels.get(label::kInstanceType);
    };
    if (nodes.size() > 1 && !bought.empty() && std::ranges::any_of(nodes, is_bought_again))
      return std::nullopt;
    return std::move(outcome.move);
  }

  const Blockers& blockers_;
  const Scope& scope_;
  bool has_spot_gate_;
  Options options_;
  Random random_{options_.solve.seed ^ static_cast<std::uint64_t>(options_.now.time_since_epoch().count())};
  SchedulingSimulation simulation_;
};

}  // namespace

std::optional<Move> consolidate_like_karpenter(const Problem& problem, const Blockers& blockers,
                                               const Scope& scope, const Options& options) {
  return PrefixSearch(problem, blockers, scope, options).run();
}

std::optional<Move> validate_like_karpenter(const Problem& problem, const Blockers& blockers,
                                            const Scope& scope, const Options& options, const Plan& earlier) {
  return PrefixSearch(problem, blockers, scope, options).validate(earlier);
}

}  // namespace nodesmith::disruption
