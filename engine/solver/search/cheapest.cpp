#include "solver/search/cheapest.hpp"

#include <algorithm>

#include "solver/bound/lower_bound.hpp"
#include "solver/feasibility/replay.hpp"
#include "solver/pack/pod_groups.hpp"
#include "solver/pack/stages.hpp"
#include "solver/search/exhaustive.hpp"
#include "solver/search/sequencer.hpp"

namespace nodesmith::solver {
namespace {

constexpr int kMostPackingRounds = 3;
// Up to here, trying other orders is cheap enough even where it is unlikely to help.
constexpr std::int64_t kMostPodsToReorder = 5'000;
// The steps of the exhaustive search. Placing one more pod is worth far more of them than a lower price.
constexpr std::int64_t kStepsForCost = 20'000;
constexpr std::int64_t kStepsForPods = 200'000;
// So few that the search is likely to finish.
constexpr std::int64_t kFewPods = 10;
constexpr std::int64_t kStepsForFewPods = 2'000'000;
constexpr std::int64_t kStepsForASketch = 300;
constexpr std::int64_t kEndlessSteps = std::int64_t{1} << 50;

// Whether the best score is also the lowest price, because nothing else is there to steer by.
bool only_price_counts(const Compiled& compiled) {
  const auto has_preferences = [](const Profile& profile) {
    return !std::ranges::all_of(profile.domain_rules, &Rule::is_hard) ||
           !std::ranges::all_of(profile.node_rules, &Rule::is_hard);
  };
  return compiled.options.node_cost == 0 && compiled.options.min_values_policy == MinValuesPolicy::kStrict &&
         compiled.nodes.sites_of_rank.size() <= 1 && !compiled.topology.changed_by_launches &&
         !compiled.nodes.sites_are_a_sample && compiled.gpu_share_dim == kNone &&
         std::ranges::all_of(compiled.pods.node_choices,
                             [](const NodeChoice& choice) { return choice.penalties.empty(); }) &&
         std::ranges::none_of(compiled.pods.profiles, has_preferences);
}

// Whether a waiting pod lacks space or quota, or may have lost its place to one of lower priority.
bool order_matters(const PlacementState& state) {
  const Compiled& compiled = state.compiled();
  const auto has_quota = [&](SiteIndex site) { return !compiled.site(site).quotas.empty(); };
  return std::ranges::any_of(state.waiting_classes(), [&](ClassIndex at) {
    const SiteSet launchable = compiled.sites_of(at) & compiled.nodes.launch_sites;
    return launchable.empty() || compiled.profile_of(at).priority_level + 1 < compiled.pods.priority_levels ||
           std::ranges::any_of(launchable, has_quota);
  });
}

bool has_waiting_follower(const PlacementState& state) {
  return std::ranges::any_of(state.waiting_classes(),
                             [&](ClassIndex at) { return follows_on_node(state.compiled().profile_of(at)); });
}

class CheapestSearch {
 public:
  CheapestSearch(const Compiled& compiled, const Deadline& deadline)
      : compiled_(compiled), deadline_(deadline), random_(compiled.options.seed) {
    for (const PodClass& pod_class : compiled.pods.classes)
      placeable_pods_ += pod_class.sites.empty() ? 0 : pod_class.size;
  }

  Solution run(const PlacementState* start) && {
    PlacementState best = start != nullptr ? improved(*start) : first_solution();
    const bool is_cut_short = deadline_.is_over();
    deadline_.enter(SolveControl::Phase::kImproving);
    deadline_.report_cost(best.price());
    unless_stopped([&] { try_rationing(best); });

    if (compiled_.effort == Effort::kSketch && best.placed() == placeable_pods_) {
      if (placeable_pods_ <= kFewPods) try_everything(best, kStepsForASketch, deadline_);
      return {std::move(best), 0};
    }
    const std::int64_t steps_for_pods = placeable_pods_ <= kFewPods ? kStepsForFewPods : kStepsForPods;
    bool is_optimal =
        try_everything(best, best.placed() < placeable_pods_ ? steps_for_pods : kStepsForCost, deadline_);
    if (!is_optimal && placeable_pods_ <= kFewPods)
      search_for_each_waiting_class(best, kStepsForPods, deadline_);
    if (deadline_.has_time_limit() && !is_optimal)
      is_optimal = try_everything(best, kEndlessSteps, share_of_time(0.25));
    const double bound = bound_on(best, is_optimal);
    if (deadline_.has_time_limit() && !is_optimal) {
      refine(best, bound, random_, deadline_);
      // A tighter packing may have freed some of a limit.
      if (best.placed() < placeable_pods_)
        unless_stopped([&] { best = place_rest(best, {.order = ClassOrder::kSmallestFirst}); });
    }
    return {std::move(best), bound, is_cut_short};
  }

 private:
  [[nodiscard]] Deadline share_of_time(double share) const {
    return deadline_.has_time_limit() ? deadline_.ending_in(share * deadline_.seconds_left()) : deadline_;
  }

  [[nodiscard]] double bound_on(const PlacementState& best, bool is_optimal) const {
    if (compiled_.effort != Effort::kFull) return 0;
    return is_optimal && only_price_counts(compiled_) ? best.price() : lower_bound(best, share_of_time(0.25));
  }

  // Returns whether `best` is then optimal.
  bool try_everything(PlacementState& best, std::int64_t steps, const Deadline& deadline) const {
    return placeable_pods_ <= kMostPodsToSearchExhaustively && search_exhaustively(best, steps, deadline);
  }

  [[nodiscard]] PlacementState place_rest(PlacementState state, const Sequencing& how) const {
    if (state.placed() == placeable_pods_) return state;
    const std::int64_t before = state.placed();
    PlacementState fuller = sequence(state, how, deadline_).state;
    if (fuller.placed() == before) return state;
    // A new node can break rules of pods that had a place, and so cost more of them than it brings.
    fuller = replay(compiled_, proposal_of(fuller));
    return fuller.score() < state.score() ? std::move(fuller) : std::move(state);
  }

  PlacementState improved(const PlacementState& start) {
    PlacementState whole = place_rest(start, {});
    PlacementState packed = place_rest(pack(PartialSolution(whole), random_, deadline_), {});
    return packed.score() < whole.score() ? std::move(packed) : std::move(whole);
  }

  PlacementState first_solution() {
    PlacementState state(compiled_);
    // Pods whose first choice ran out of quota or space get their second in the next round.
    for (int round = 0; round < kMostPackingRounds && state.placed() < placeable_pods_; ++round) {
      const std::int64_t before = state.placed();
      PartialSolution partial = sequence(state, {.defer_nodes = true}, deadline_);
      if (partial.state.placed() == before) break;
      PlacementState packed = pack(std::move(partial), random_, deadline_);
      if (packed.placed() <= before) break;
      state = std::move(packed);
    }
    return place_rest(std::move(state), {});
  }

  // Not every pod found a place, so it may matter which go first.
  void try_rationing(PlacementState& best) {
    if (best.placed() == placeable_pods_) return;
    std::vector<Sequencing> ways;
    if (placeable_pods_ <= kMostPodsToReorder || order_matters(best)) {
      ways.push_back({.order = ClassOrder::kSmallestFirst, .heuristics = {.spare_quotas = true}});
      ways.push_back({.order = ClassOrder::kLargestFirst, .heuristics = {.spare_quotas = true}});
    }
    if (compiled_.topology.changed_by_launches)
      ways.push_back(
          {.order = ClassOrder::kSmallestFirst, .heuristics = {.spare_quotas = true, .keep_topology = true}});
    if (placeable_pods_ <= kMostPodsToReorder && has_waiting_follower(best))
      ways.push_back({.heuristics = {.targets_apart = true}});
    for (const Sequencing& how : ways) {
      if (deadline_.is_over()) return;
      PlacementState other =
          place_rest(place_rest(PlacementState(compiled_), how), {.heuristics = how.heuristics});
      if (other.score().unplaced >= best.score().unplaced) continue;
      // Packing it better may leave space for more.
      PlacementState repacked = place_rest(pack(PartialSolution(other), random_, deadline_), how);
      best = repacked.score() < other.score() ? std::move(repacked) : std::move(other);
    }
  }

  const Compiled& compiled_;
  const Deadline& deadline_;
  Random random_;
  std::int64_t placeable_pods_ = 0;  // Those that some node could take alone.
};

}  // namespace

Solution solve_cheapest(const Compiled& compiled, const Deadline& deadline, const PlacementState* start) {
  // The last replay and writing out the plan take up to a few times as long as compiling did.
  const Deadline search_deadline =
      deadline.has_time_limit()
          ? deadline.ending_in((0.98 * deadline.seconds_left()) - (3 * deadline.elapsed()))
          : deadline;
  return CheapestSearch(compiled, search_deadline).run(start);
}

}  // namespace nodesmith::solver
