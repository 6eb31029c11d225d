#include "disruption/scheduling_simulation.hpp"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "disruption/gpus.hpp"
#include "disruption/successors.hpp"
#include "solver/deadline.hpp"
#include "solver/solve.hpp"

namespace nodesmith::disruption {
namespace {

// With fewer, one spot node would be swapped down the price list to the likeliest to be taken back.
constexpr std::size_t kFewestSpotTypes = 15;
constexpr double kLeastBalance = 0.5;
// A focus pays in a cluster of so many pods, and so many more for each that leaves.
constexpr std::size_t kPodsWorthAFocus = 500;
constexpr std::size_t kFocusOverLeaving = 8;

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

SchedulingSimulation::SchedulingSimulation(Problem problem, const Blockers& blockers, const Options& options,
                                           const std::vector<bool>& receives, MoveBlocker blocker,
                                           bool joins_pools)
    : problem_(std::move(problem)),
      blockers_(blockers),
      options_(options),
      shortcuts_(options.shortcuts),
      blocker_(std::move(blocker)),
      joins_pools_(joins_pools),
      other_shapes_(add_successor_shapes(problem_, /*keep_gpu_memory=*/options.safeguards.spares_work)) {
  if (options.solve.keep_apart) problem_.accepted_concentrations = replicas_.emplace(problem_).accepted();
  for (NodeIndex node = 0; node < receives.size(); ++node) {
    if (!receives[node]) problem_.nodes[node].allocatable[resource::kPods] = 0;
  }
  // Filling a static pool is no part of a move.
  for (NodePool& pool : problem_.pools) {
    if (pool.replicas) pool.replicas = 0;
  }
}

void SchedulingSimulation::set_removed(std::span<const NodeIndex> nodes, bool removed) {
  for (const NodeIndex node : nodes) {
    problem_.nodes[node].deleting = removed;
    for (const PodIndex pod : blockers_.pods_of(node)) {
      problem_.pods[pod].node = removed ? kNone : node;
      std::swap(problem_.pods[pod].shape, other_shapes_[pod]);
    }
  }
}

Appraisal SchedulingSimulation::appraise(std::span<const NodeIndex> nodes) {
  SolveOptions hard_rules = options_.solve;
  hard_rules.keep_apart = false;
  hard_rules.preference_policy = PreferencePolicy::kIgnore;
  set_removed(nodes, true);
  Appraisal appraisal = nodesmith::appraise(problem_, hard_rules, shortcuts_);
  set_removed(nodes, false);
  return appraisal;
}

Plan SchedulingSimulation::plan_without(std::span<const NodeIndex> nodes, const SolveOptions& solve) {
  if (std::ranges::all_of(nodes, [&](NodeIndex node) { return blockers_.pods_of(node).empty(); })) return {};
  if (shortcuts_.give_up_at != nullptr && shortcuts_.give_up_at->is_over()) throw Interrupted();
  std::size_t pods = 0;
  for (const NodeIndex node : nodes) pods += blockers_.pods_of(node).size();
  Plan plan;
  // Setting up the focus costs as much as one solve, and many searches need no more than one.
  if (problem_.pods.size() > kPodsWorthAFocus + (kFocusOverLeaving * pods) &&
      std::exchange(has_solved_, true)) {
    std::vector<FocusedProblem::MovingPod> leaving;
    for (const NodeIndex node : nodes) {
      for (const PodIndex pod : blockers_.pods_of(node)) leaving.push_back({pod, other_shapes_[pod]});
    }
    if (!focused_) focused_.emplace(problem_);
    plan = focused_->solve_without(nodes, std::move(leaving), solve, shortcuts_);
  } else {
    set_removed(nodes, true);
    plan = nodesmith::solve(problem_, solve, shortcuts_);
    set_removed(nodes, false);
  }
  if (plan.interrupted) throw Interrupted();
  return plan;
}

SimulatedMove SchedulingSimulation::run(std::span<const NodeIndex> nodes, DisruptionReason reason) {
  SolveOptions solve = options_.solve;
  solve.time_limit_seconds.reset();
  return run(nodes, reason, solve);
}

SimulatedMove SchedulingSimulation::run(std::span<const NodeIndex> nodes, DisruptionReason reason,
                                        const SolveOptions& solve) {
  SolveOptions ordered = solve;
  ordered.with_order = true;
  SimulatedMove outcome{Move{reason, {nodes.begin(), nodes.end()}, plan_without(nodes, ordered)}};
  Move& move = outcome.move;
  for (const NodeIndex node : nodes) {
    move.removed_price += price_of(node);
    move.disruption_cost += options_.disruption_cost_of(node);
  }
  const double new_price = move.plan.hourly_cost + move.plan.node_cost;
  move.saving = move.removed_price - new_price;
  check_places(outcome);
  const bool only_deletes_empty = reason == DisruptionReason::kEmpty && move.plan.new_nodes.empty();
  if (outcome.why_not.empty() && reason != DisruptionReason::kDrifted && !only_deletes_empty)
    check_savings(outcome);
  return outcome;
}

void SchedulingSimulation::check_places(SimulatedMove& outcome) const {
  const Move& move = outcome.move;
  for (const auto& [why, pods] : move.plan.unschedulable) {
    if (outcome.why_not.empty()) {
      outcome.why_not = {.code = BlockerCode::kNoPlace,
                         .object = "Pod " + problem_.full_name(pods.front()),
                         .details = {why, gpu_needed_by(pods.front())}};
    }
    for (const PodIndex pod : pods) outcome.stuck.push_back(problem_.pods[pod].node);
  }
  std::vector<NodeIndex> removed = move.removed;
  std::ranges::sort(removed);
  for (const NodeIndex node : removed) {
    Blocker blocker = blockers_.gang_blocker(node, removed, move.reason);
    if (blocker.empty()) continue;
    outcome.why_not = std::move(blocker);
    outcome.stuck.push_back(node);
  }
  // A drifted node must go even if its pool no longer lets the replicas be as far apart.
  if (!outcome.why_not.empty() || !replicas_ || move.reason == DisruptionReason::kDrifted) return;
  for (const PodIndex pod : replicas_->too_close(move.plan)) {
    if (outcome.why_not.empty())
      outcome.why_not = {BlockerCode::kReplicasTooClose, "Pod " + problem_.full_name(pod)};
    outcome.stuck.push_back(problem_.pods[pod].node);
  }
}

void SchedulingSimulation::check_savings(SimulatedMove& outcome) const {
  Move& move = outcome.move;
  outcome.why_not = price_blocker(move);
  std::vector<MovePart> parts = parts_of(problem_, move, options_);
  if (!options_.safeguards.judges_parts) {
    MovePart whole;
    for (const MovePart& part : parts) whole.add(part);
    parts = {std::move(whole)};
  } else if (MovePart left = worthwhile_parts(problem_, blockers_, move, parts, options_, joins_pools_);
             left.removed.size() < move.removed.size()) {
    outcome.worthwhile = std::move(left);
    if (outcome.why_not.empty()) outcome.why_not = {BlockerCode::kPartSavesTooLittle};
  }
  if (!outcome.why_not.empty()) return;
  // Each part must still save whichever of their options its new nodes turn out to be.
  for (const MovePart& part : parts) {
    const double prices =
        part.launched_price - (options_.solve.node_cost * static_cast<double>(part.launched.size()));
    for (const Index at : part.launched) {
      NewNode& node = move.plan.new_nodes[at];
      if (node.launch->price > 0)
        drop_expensive_options(node, node.launch->price * (1 + (part.saving() / prices)));
    }
  }
  outcome.why_not = spot_blocker(move);
  if (outcome.why_not.empty()) outcome.why_not = balance_blocker(move);
}

std::string SchedulingSimulation::gpu_needed_by(PodIndex pod) const {
  if (!options_.safeguards.spares_work || !uses_gpu(problem_.shape_of(pod))) return "";
  const Gpu gpu = gpu_of(problem_, problem_.nodes[problem_.pods[pod].node]);
  return gpu.is_known() ? gpu.describe() : "";
}

Blocker SchedulingSimulation::price_blocker(const Move& move) const {
  const auto nodes = static_cast<double>(move.removed.size());
  if (saves_enough(move.saving, move.removed_price, options_)) {
    if (move.saving >= move.disruption_cost) return {};
    const auto evictions = static_cast<double>(move.plan.placement_order.size());
    return {BlockerCode::kNotWorthEvictions, "", {nodes, move.saving, move.disruption_cost, evictions}};
  }
  const double percent = move.removed_price > 0 ? 100 * move.saving / move.removed_price : 0;
  Blocker blocker{
      BlockerCode::kSavesTooLittle, "", {nodes, move.saving, percent, options_.min_saving_percent}};
  if (percent <= 1e-9)
    blocker = {
        BlockerCode::kNothingCheaper, "", {nodes, move.removed_price, move.removed_price - move.saving}};
  if (move.removed.size() != 1) return blocker;
  for (const PodIndex pod : blockers_.pods_of(move.removed.front())) {
    if (std::string gpu = gpu_needed_by(pod); !gpu.empty()) {
      blocker.object = "Pod " + problem_.full_name(pod);
      blocker.details = {std::move(gpu)};
      break;
    }
  }
  return blocker;
}

void SchedulingSimulation::drop_expensive_options(NewNode& node, double below) const {
  const NodePool& pool = problem_.pools[node.launch->pool];
  if (!pool.min_values.empty()) return;  // The user has asked for the choice.
  auto options = std::make_shared<std::vector<Index>>(*node.instance_type_options);
  std::erase_if(*options, [&](Index type) {
    return type != node.launch->instance_type && price_like(pool.catalog->types[type], *node.launch) >= below;
  });
  node.instance_type_options = std::move(options);
}

Blocker SchedulingSimulation::spot_blocker(Move& move) const {
  const bool from_spot =
      std::ranges::any_of(move.removed, [&](NodeIndex node) { return is_spot(problem_.nodes[node].labels); });
  const auto to_spot = std::ranges::find_if(move.plan.new_nodes,
                                            [](const NewNode& node) { return is_spot(node.launch->labels); });
  if (!from_spot || to_spot == move.plan.new_nodes.end()) return {};
  if (!options_.spot_to_spot) return {BlockerCode::kSpotToSpot, "", {100 * move.saving / move.removed_price}};
  if (move.removed.size() > 1 || move.plan.new_nodes.size() > 1) return {};
  const std::vector<Index>& options = *to_spot->instance_type_options;
  if (options.size() < kFewestSpotTypes)
    return {BlockerCode::kFewSpotTypes, "", {kFewestSpotTypes, static_cast<double>(options.size())}};
  if (problem_.pools[to_spot->launch->pool].min_values.empty())
    to_spot->instance_type_options =
        std::make_shared<std::vector<Index>>(options.begin(), options.begin() + kFewestSpotTypes);
  return {};
}

Blocker SchedulingSimulation::balance_blocker(const Move& move) const {
  for (Index pool = 0; pool < problem_.pools.size(); ++pool) {
    if (problem_.pools[pool].disruption.consolidation != ConsolidationPolicy::kBalanced) continue;
    // Their price, and the disturbance of losing them.
    const auto add_up = [&](std::pair<double, double>& sums, NodeIndex node) {
      if (blockers_.pool_of(node) == pool)
        sums = {sums.first + price_of(node), sums.second + blockers_.disturbance_of(node)};
    };
    std::pair<double, double> all;
    std::pair<double, double> removed;
    for (NodeIndex node = 0; node < problem_.nodes.size(); ++node) add_up(all, node);
    for (const NodeIndex node : move.removed) add_up(removed, node);
    if (removed.second == 0) continue;
    const double saved = all.first > 0 ? move.saving * (removed.first / move.removed_price) / all.first : 0;
    const double disturbed = removed.second / all.second;
    if (saved + 1e-9 >= kLeastBalance * disturbed) continue;
    return {BlockerCode::kBalanced, "NodePool " + problem_.pools[pool].name, {100 * saved, 100 * disturbed}};
  }
  return {};
}

Blocker SchedulingSimulation::refusal_of(const Move& move) const {
  std::string why = blocker_(move);
  return why.empty() ? Blocker() : Blocker{.code = BlockerCode::kRefused, .details = {std::move(why)}};
}

SimulatedMove SchedulingSimulation::settle(SimulatedMove outcome) {
  if (!outcome.why_not.empty() || !blocker_) return outcome;
  outcome.why_not = refusal_of(outcome.move);
  for (const double headroom : {10.0, 30.0}) {
    if (outcome.why_not.empty()) break;
    SolveOptions looser = options_.solve;
    looser.time_limit_seconds.reset();
    looser.headroom_percent += headroom * (100 - looser.headroom_percent) / 100;
    SimulatedMove other = run(outcome.move.removed, outcome.move.reason, looser);
    if (other.why_not.empty() && blocker_(other.move).empty()) outcome = std::move(other);
  }
  return outcome;
}

SimulatedMove SchedulingSimulation::run_longer(std::span<const NodeIndex> nodes, DisruptionReason reason,
                                               double seconds) {
  SolveOptions longer = options_.solve;
  longer.time_limit_seconds = seconds > 0 ? std::optional(seconds) : std::nullopt;
  shortcuts_.effort = seconds > 0 ? Effort::kFull : Effort::kNoBound;
  SimulatedMove outcome = run(nodes, reason, longer);
  shortcuts_ = options_.shortcuts;
  return outcome;
}

}  // namespace nodesmith::disruption
