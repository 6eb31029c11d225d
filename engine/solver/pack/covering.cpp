#include "solver/pack/covering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solver/lp/facility_relaxation.hpp"
#include "solver/pack/first_packing.hpp"

namespace nodesmith::solver {
namespace {

constexpr int kFirstRounds = 80;
constexpr int kRoundsForEachStep = 20;
// A step rounds up at least one facility, and at most this share of the fractions that are left.
constexpr double kShareInAStep = 0.08;
constexpr double kAsGoodAsWhole = 0.9;
constexpr double kNextToNothing = 0.02;
constexpr double kLeastMissing = 0.3;  // The dive ends when the fractions add up to less.

void dive(FacilityProgram& program, const Deadline& deadline) {
  std::vector<std::pair<double, Index>> fractions;
  // There is no plan without it, so only a stop request ends it.
  const Deadline untimed = deadline.untimed();
  for (program.solve(kFirstRounds, untimed);; program.solve(kRoundsForEachStep, untimed)) {
    deadline.throw_if_stopped();
    const std::vector<double> nodes = program.nodes();
    double missing = 0;
    double opened = 0;
    fractions.clear();
    for (Index at = 0; at < nodes.size(); ++at) {
      const double more = nodes[at] - program.facilities()[at].open;
      if (more < kNextToNothing) continue;
      const double whole = std::floor(more + 1 - kAsGoodAsWhole);
      program.open(at, whole);
      opened += whole;
      missing += more;
      fractions.emplace_back(more - whole, at);
    }
    if (missing < kLeastMissing) return;
    std::ranges::sort(fractions, std::greater());
    for (const auto& [fraction, at] : fractions) {
      if (opened >= std::max(1.0, kShareInAStep * missing)) break;
      program.open(at, 1);
      ++opened;
    }
  }
}

}  // namespace

ItemCounts buy_cover(const PackingProblem& packing, std::vector<Bin>& bins, RemainingLimits& limits,
                     const LpRelaxation& problem, std::span<const Index> item_types,
                     const Deadline& deadline) {
  std::vector<Index> all(problem.demands.size());
  std::iota(all.begin(), all.end(), 0);
  FacilityRelaxation relaxation(packing.compiled, problem, all);
  dive(relaxation.program(), deadline);

  const std::vector<FacilityProgram::Facility>& facilities = relaxation.program().facilities();
  std::vector<bool> is_open(facilities.size());
  SiteSet open_sites = packing.compiled.no_sites();
  for (Index at = 0; at < facilities.size(); ++at) {
    is_open[at] = facilities[at].open > 0;
    if (is_open[at]) open_sites.add(relaxation.offer_of(at).site);
  }
  const auto is_narrow = [&](Index demand) {
    return 2 * (problem.demands[demand].sites & open_sites).count() <= open_sites.count();
  };
  std::vector<int> left(all.size());
  for (const Index demand : all) left[demand] = problem.demands[demand].pods;
  std::vector<ItemCounts> stocks(facilities.size());
  for (const auto& [demand, facility, pods] : relaxation.shares(is_open)) {
    if (!is_narrow(demand)) continue;
    stocks[facility].push_back({item_types[demand], pods});
    left[demand] -= pods;
  }
  ItemCounts narrow;
  ItemCounts wide;
  for (const Index demand : all) {
    if (left[demand] > 0) (is_narrow(demand) ? narrow : wide).push_back({item_types[demand], left[demand]});
  }

  const std::size_t first = bins.size();
  for (Index at = 0; at < facilities.size(); ++at) {
    if (stocks[at].empty()) continue;
    const Offer offer = relaxation.offer_of(at);
    const std::size_t its_first = bins.size();
    for (int count = 0; count < facilities[at].open && limits.affords(offer); ++count) {
      limits.buy(offer);
      bins.push_back({.offer = offer});
    }
    merge_counts(stocks[at]);
    const ItemCounts spilt =
        fill_existing(packing, std::span(bins).subspan(its_first), std::move(stocks[at]), deadline);
    narrow.insert(narrow.end(), spilt.begin(), spilt.end());
  }
  merge_counts(narrow);

  ItemCounts rest = fill_existing(packing, std::span(bins).subspan(first), std::move(narrow), deadline);
  // A node that only widely allowed pods would fill is left to the packers for one site, which do that
  // better.
  const auto is_needless = [&](const Bin& bin) { return bin.contents.empty(); };
  for (const Bin& bin : std::span(bins).subspan(first)) {
    if (is_needless(bin)) limits.give_back(bin.offer);
  }
  bins.erase(std::remove_if(bins.begin() + static_cast<std::ptrdiff_t>(first), bins.end(), is_needless),
             bins.end());
  wide = fill_existing(packing, std::span(bins).subspan(first), std::move(wide), deadline);
  rest.insert(rest.end(), wide.begin(), wide.end());
  return rest;
}

}  // namespace nodesmith::solver
