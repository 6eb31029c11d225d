#include "solver/bound/lower_bound.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "solver/bound/relaxation.hpp"
#include "solver/bound/whole_nodes.hpp"
#include "solver/bound/whole_pods.hpp"
#include "solver/lp/facility_relaxation.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {

namespace {

// Without a time limit, the LP bound is left at that if the price is within this of it.
constexpr double kCloseEnough = 1.02;
// Of each of the tighter bounds, for each part.
constexpr std::int64_t kWork = 4'000'000;
constexpr std::int64_t kWorkWithTime = 200'000'000;
constexpr std::int64_t kWorkForAnArc = 4;
constexpr std::int64_t kRoundsBeforeALook = 16;  // At the bound. It doubles each time.
constexpr double kLeastRise = 1.002;
// With no more, the bounds in whole numbers take no time, and are often exact.
constexpr std::size_t kFewDemands = 16;
constexpr double kManyNodes = 100;
constexpr double kFewPodsInANode = 8;

// Whether a cap that several classes share leaves each node only a few pods. The facilities know nothing of
// that.
bool has_binding_cap(const LpRelaxation& part) {
  double pods = 0;
  for (const Demand& demand : part.demands) pods += demand.pods;
  return std::ranges::any_of(part.needs, [&](const NodeNeed& need) {
    return need.nodes > kManyNodes && pods < kFewPodsInANode * need.nodes;
  });
}

// Goes on until the bound is `enough`, or stops rising, or the work runs out.
double bound_by_facilities(const Compiled& compiled, const LpRelaxation& part, double enough,
                           std::int64_t work, const Deadline& deadline) {
  std::vector<Index> all(part.demands.size());
  std::iota(all.begin(), all.end(), 0);
  FacilityRelaxation relaxation(compiled, part, all);
  const auto arcs = static_cast<std::int64_t>(relaxation.program().arc_count());
  std::vector<double> values(all.size());
  double bound = 0;
  for (std::int64_t rounds = kRoundsBeforeALook; bound < enough && !deadline.is_over(); rounds *= 2) {
    work -= rounds * arcs * kWorkForAnArc;
    if (work < 0) break;
    relaxation.program().solve(static_cast<int>(rounds), deadline);
    const double before = std::exchange(bound, std::max(bound, relaxation.evaluate(values)));
    if (bound <= (deadline.has_time_limit() ? 1 : kLeastRise) * before) break;
  }
  return bound;
}

}  // namespace

double lower_bound(const PlacementState& state, const Deadline& deadline) {
  const Compiled& compiled = state.compiled();
  std::vector<int> placed(compiled.pods.classes.size());
  for (ClassIndex at = 0; at < placed.size(); ++at)
    placed[at] = compiled.pods.classes[at].size - state.waiting(at);
  // The usual bound comes first, since any one of the longer searches may use up the time and find nothing.
  const double usual = lower_bound(compiled, placed, state.price(), Deadline({}, &deadline));
  if (!deadline.has_time_limit() || deadline.is_over()) return usual;
  return std::max(usual, lower_bound(compiled, placed, state.price(), deadline));
}

double lower_bound(const Compiled& compiled, std::span<const int> placed, double price,
                   const Deadline& deadline) {
  LpRelaxation whole = relaxation_of(compiled, placed);
  // Parts that share no site share no node, so the best bound of each adds to the others.
  const std::vector<Index> part_of = link_sites(compiled, whole.demands);
  Interner<Index> numbers;
  std::vector<LpRelaxation> parts;
  for (Demand& demand : whole.demands) {
    slot_at(parts, numbers.intern(part_of[demand.sites.first()])).demands.push_back(std::move(demand));
  }
  for (NodeNeed& need : whole.needs) {
    if (need.sites.empty()) continue;
    const Index part = part_of[need.sites.first()];
    const bool is_within =
        std::ranges::all_of(need.sites, [&](SiteIndex site) { return part_of[site] == part; });
    if (is_within && numbers.find(part) != kNone) parts[numbers.find(part)].needs.push_back(std::move(need));
  }

  std::vector<LpSolution> solutions(parts.size());
  std::vector<double> bounds(parts.size());
  const auto sum = [&] { return std::accumulate(bounds.begin(), bounds.end(), 0.0); };
  parallel_for(parts.size(), 1, [&](Index at) {
    bounds[at] = (solutions[at] = solve_relaxation(compiled, parts[at], /*with_shares=*/false)).bound;
  });
  const auto will_do = [&] {
    return deadline.is_over() || (!deadline.has_time_limit() && price <= kCloseEnough * sum());
  };
  if (will_do()) return sum();
  const std::int64_t work =
      (deadline.has_time_limit() ? kWorkWithTime : kWork) / (1 + (std::ssize(parts) / 4));
  const Deadline for_facilities =
      deadline.has_time_limit() ? deadline.ending_in(deadline.seconds_left() / 3) : deadline;
  const double missing = (deadline.has_time_limit() ? price : price / kCloseEnough) - sum();
  // First-fit is far above any bound, and this one would take longer than its plan.
  const bool is_first_fit = compiled.options.strategy == Strategy::kFirstFit;
  parallel_for(is_first_fit ? 0 : parts.size(), 1, [&](Index at) {
    const bool is_known = solutions[at].is_by_facilities && !deadline.has_time_limit();
    if (!is_known && !has_binding_cap(parts[at]))
      bounds[at] = std::max(
          bounds[at], bound_by_facilities(compiled, parts[at], bounds[at] + missing, work, for_facilities));
  });
  const bool is_close = will_do();
  parallel_for(parts.size(), 1, [&](Index at) {
    LpRelaxation& part = parts[at];
    if (deadline.is_over() || (is_close && part.demands.size() > kFewDemands)) return;
    const double whole_nodes = bound_with_whole_nodes(compiled, part, solutions[at], work, deadline);
    double tighter = bound_with_whole_pods(compiled, part, solutions[at], work, deadline);
    part.by_proportions = true;
    if (tighter <= bounds[at] && !solutions[at].is_by_facilities && !deadline.is_over())
      tighter = solve_relaxation(compiled, part, /*with_shares=*/false).bound;
    bounds[at] = std::max({bounds[at], whole_nodes, tighter});
  });
  return sum();
}

}  // namespace nodesmith::solver
