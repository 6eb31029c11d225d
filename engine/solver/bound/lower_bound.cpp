#include "solver/bound/lower_bound.hpp"

#include <algorithm>
#include <numeric>

#include "solver/bound/relaxation.hpp"
#include "solver/bound/whole_nodes.hpp"
#include "solver/bound/whole_pods.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {

namespace {

// Without a time limit, the LP bound is left at that if the price is within this of it.
constexpr double kCloseEnough = 1.02;
// Of each of the tighter bounds, for each part.
constexpr std::int64_t kWork = 4'000'000;
constexpr std::int64_t kWorkWithTime = 200'000'000;

}  // namespace

double lower_bound(const PlacementState& state, const Deadline& deadline) {
  const Compiled& compiled = state.compiled();
  std::vector<int> placed(compiled.pods.classes.size());
  for (ClassIndex at = 0; at < placed.size(); ++at)
    placed[at] = compiled.pods.classes[at].size - state.waiting(at);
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
  if (deadline.is_over() || (!deadline.has_time_limit() && state.price() <= kCloseEnough * sum()))
    return sum();

  const std::int64_t work =
      (deadline.has_time_limit() ? kWorkWithTime : kWork) / (1 + (std::ssize(parts) / 4));
  parallel_for(parts.size(), 1, [&](Index at) {
    LpRelaxation& part = parts[at];
    const double whole_nodes = bound_with_whole_nodes(compiled, part, solutions[at], work, deadline);
    double tighter = bound_with_whole_pods(compiled, part, solutions[at], work, deadline);
    part.by_proportions = true;
    if (tighter <= bounds[at]) tighter = solve_relaxation(compiled, part, /*with_shares=*/false).bound;
    bounds[at] = std::max({bounds[at], whole_nodes, tighter});
  });
  return sum();
}

}  // namespace nodesmith::solver
