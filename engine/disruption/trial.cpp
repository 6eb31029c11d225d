#include "disruption/trial.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <memory>
#include <utility>

#include "model/text.hpp"
#include "solver/solve.hpp"

namespace nodesmith::disruption {
namespace {

// With fewer, one spot node would be swapped down the price list to the likeliest to be taken back.
constexpr std::size_t kFewestSpotTypes = 15;
constexpr double kLeastBalance = 0.5;

std::string decimal(double number, int digits = 3) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::general, digits).ptr};
}

bool is_spot(const Labels& labels) { return labels.get(label::kCapacityType) == capacity_type::kSpot; }

// Of the type's cheapest available offering in the launch's zone and capacity type.
double price_like(const InstanceType& type, const Launch& launch) {
  double least = std::numeric_limits<double>::infinity();
  for (const Offering& offering : type.offerings) {
    const auto agrees = [&](std::string_view key) {
      const ValueSet* values = offering.requirements->find(key);
      return values == nullptr || values->allows(launch.labels.get(key));
    };
    if (offering.available && agrees(label::kZone) && agrees(label::kCapacityType))
      least = std::min(least, offering.price);
  }
  return least;
}

}  // namespace

Trials::Trials(Problem problem, const Guards& guards, const Options& options,
               const std::vector<bool>& receives, Objection objection)
    : problem_(std::move(problem)),
      guards_(guards),
      options_(options),
      shortcuts_(options.trials),
      objection_(std::move(objection)) {
  for (std::size_t node = 0; node < receives.size(); ++node) {
    if (!receives[node]) problem_.nodes[node].allocatable[resource::kPods] = 0;
  }
  // Filling a static pool is no part of a move.
  for (NodePool& pool : problem_.pools) {
    if (pool.replicas) pool.replicas = 0;
  }
}

Plan Trials::plan_without(std::span<const Index> nodes, const SolveOptions& solve) {
  if (std::ranges::all_of(nodes, [&](Index node) { return guards_.pods_of(node).empty(); })) return {};
  const auto set_removed = [&](bool removed) {
    for (const Index node : nodes) {
      problem_.nodes[node].deleting = removed;
      for (const Index pod : guards_.pods_of(node)) problem_.pods[pod].node = removed ? kNone : node;
    }
  };
  set_removed(true);
  Plan plan = nodesmith::solve(problem_, solve, shortcuts_);
  set_removed(false);
  if (plan.interrupted) throw Interrupted();
  return plan;
}

Outcome Trials::run(std::span<const Index> nodes, DisruptionReason reason) {
  SolveOptions solve = options_.solve;
  solve.time_limit_seconds.reset();
  return run(nodes, reason, solve);
}

Outcome Trials::run(std::span<const Index> nodes, DisruptionReason reason, const SolveOptions& solve) {
  SolveOptions ordered = solve;
  ordered.with_order = true;
  Outcome outcome{Move{reason, {nodes.begin(), nodes.end()}, plan_without(nodes, ordered)}};
  Move& move = outcome.move;
  for (const Index node : nodes) move.removed_price += price_of(node);
  const double new_price = move.plan.hourly_cost + move.plan.node_cost;
  move.saving = move.removed_price - new_price;
  for (const auto& [why, pods] : move.plan.unschedulable) {
    if (outcome.why_not.empty())
      outcome.why_not = concat("pod ", problem_.full_name(pods.front()), " has no other place: ", why);
    for (const Index pod : pods) outcome.stuck.push_back(problem_.pods[pod].node);
  }
  const bool only_deletes_empty = reason == DisruptionReason::kEmpty && move.plan.new_nodes.empty();
  if (!outcome.why_not.empty() || reason == DisruptionReason::kDrifted || only_deletes_empty) return outcome;

  outcome.why_not = price_objection(move);
  if (!outcome.why_not.empty()) return outcome;
  // The move must still save whichever of their options the new nodes turn out to be.
  for (NewNode& node : move.plan.new_nodes) {
    if (node.launch->price > 0)
      drop_dear_options(node, node.launch->price * (1 + (move.saving / move.plan.hourly_cost)));
  }
  outcome.why_not = spot_objection(move);
  if (outcome.why_not.empty()) outcome.why_not = balance_objection(move);
  return outcome;
}

std::string Trials::price_objection(const Move& move) const {
  constexpr double kRounding = 1e-9;
  const double percent = move.removed_price > 0 ? 100 * move.saving / move.removed_price : 0;
  if (percent > kRounding && percent + kRounding >= options_.min_saving_percent) return "";
  const std::string what =
      move.removed.size() == 1 ? "it" : concat("it and ", move.removed.size() - 1, " more");
  if (percent <= kRounding) {
    return concat("nothing cheaper was found: replacing ", what, " would cost ",
                  decimal(move.removed_price - move.saving, 5), " an hour, against ",
                  decimal(move.removed_price, 5), " now");
  }
  return concat("replacing ", what, " would save only ", decimal(move.saving), " an hour, or ",
                decimal(percent, 2), "%; the minimum is ", decimal(options_.min_saving_percent), "%");
}

void Trials::drop_dear_options(NewNode& node, double below) const {
  const NodePool& pool = problem_.pools[node.launch->pool];
  if (!pool.min_values.empty()) return;  // The user has asked for the choice.
  auto options = std::make_shared<std::vector<Index>>(*node.instance_type_options);
  std::erase_if(*options, [&](Index type) {
    return type != node.launch->instance_type && price_like(pool.catalog->types[type], *node.launch) >= below;
  });
  node.instance_type_options = std::move(options);
}

std::string Trials::spot_objection(Move& move) const {
  const bool from_spot =
      std::ranges::any_of(move.removed, [&](Index node) { return is_spot(problem_.nodes[node].labels); });
  const auto to_spot = std::ranges::find_if(move.plan.new_nodes,
                                            [](const NewNode& node) { return is_spot(node.launch->labels); });
  if (!from_spot || to_spot == move.plan.new_nodes.end()) return "";
  if (!options_.spot_to_spot) {
    return concat("other spot nodes would save ", decimal(100 * move.saving / move.removed_price, 2),
                  "%, but that needs the feature gate SpotToSpotConsolidation");
  }
  if (move.removed.size() > 1 || move.plan.new_nodes.size() > 1) return "";
  const std::vector<Index>& options = *to_spot->instance_type_options;
  if (options.size() < kFewestSpotTypes)
    return concat("one spot node replaces another only if ", kFewestSpotTypes,
                  " cheaper types would do, and ", options.size(), " would");
  if (problem_.pools[to_spot->launch->pool].min_values.empty())
    to_spot->instance_type_options =
        std::make_shared<std::vector<Index>>(options.begin(), options.begin() + kFewestSpotTypes);
  return "";
}

std::string Trials::balance_objection(const Move& move) const {
  for (Index pool = 0; pool < problem_.pools.size(); ++pool) {
    if (problem_.pools[pool].disruption.consolidation != ConsolidationPolicy::kBalanced) continue;
    // Their price, and the disturbance of losing them.
    const auto add_up = [&](std::pair<double, double>& sums, Index node) {
      if (guards_.pool_of(node) == pool)
        sums = {sums.first + price_of(node), sums.second + guards_.disturbance_of(node)};
    };
    std::pair<double, double> all;
    std::pair<double, double> removed;
    for (Index node = 0; node < problem_.nodes.size(); ++node) add_up(all, node);
    for (const Index node : move.removed) add_up(removed, node);
    if (removed.second == 0) continue;
    const double saved = all.first > 0 ? move.saving * (removed.first / move.removed_price) / all.first : 0;
    const double disturbed = removed.second / all.second;
    if (saved + 1e-9 >= kLeastBalance * disturbed) continue;
    return concat("NodePool ", problem_.pools[pool].name, " is Balanced, and the move would save ",
                  decimal(100 * saved, 2), "% of its cost but disturb ", decimal(100 * disturbed), "% of it");
  }
  return "";
}

Outcome Trials::settle(Outcome outcome) {
  if (!outcome.why_not.empty() || !objection_) return outcome;
  outcome.why_not = objection_(outcome.move);
  for (const double headroom : {10.0, 30.0}) {
    if (outcome.why_not.empty()) break;
    SolveOptions looser = options_.solve;
    looser.time_limit_seconds.reset();
    looser.headroom_percent += headroom * (100 - looser.headroom_percent) / 100;
    Outcome other = run(outcome.move.removed, outcome.move.reason, looser);
    if (other.why_not.empty() && objection_(other.move).empty()) outcome = std::move(other);
  }
  return outcome;
}

Outcome Trials::refine(Outcome outcome, double seconds) {
  if (outcome.move.plan.new_nodes.empty()) return outcome;
  SolveOptions longer = options_.solve;
  longer.time_limit_seconds = seconds > 0 ? std::optional(seconds) : std::nullopt;
  shortcuts_.effort = seconds > 0 ? Effort::kFull : Effort::kNoBound;
  Outcome other = settle(run(outcome.move.removed, outcome.move.reason, longer));
  shortcuts_ = options_.trials;
  return other.why_not.empty() && other.move.saving > outcome.move.saving ? std::move(other)
                                                                          : std::move(outcome);
}

}  // namespace nodesmith::disruption
