#include "solver/lp/lp_relaxation.hpp"

#include <algorithm>
#include <cmath>

#include "solver/lp/supply_program.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// The program has a row for each resource in each market. Treating several sites as one market only relaxes
// it.
constexpr std::size_t kMostMarkets = 48;
// How finely the proportions of nodes, and of pods, are told apart.
constexpr double kNodeSteps = 7;
constexpr double kPodSteps = 23;

// The demands that share sites with each other, and with no others.
class Part {
 public:
  Part(const Compiled& compiled, const FluidProblem& problem, std::vector<Index> demands)
      : compiled_(compiled), problem_(problem), demands_(std::move(demands)), sites_(compiled.no_sites()) {
    program_.totals.resize(compiled.dims());
    for (const Index at : demands_) {
      const Demand& demand = problem.demands[at];
      sites_ |= demand.sites;
      for (std::size_t dim = 0; dim < compiled.dims(); ++dim) {
        program_.totals[dim] += static_cast<double>(compiled.request(demand.pod_class)[dim]) * demand.pods;
      }
    }
    for (std::size_t dim = 0; dim < compiled.dims(); ++dim) {
      scales_.push_back(program_.totals[dim] > 0 && compiled.resources[dim] != resource::kPods
                            ? 1 / program_.totals[dim]
                            : 0);
    }
    add_markets();
    add_bundles();
    add_needs();
  }

  // Returns the bound.
  double solve(FluidSolution& out, std::vector<FluidSolution::Share>* shares) {
    const MarketSolution solution = solve_markets(program_);
    for (const Index site : sites_) out.prices[site] = solution.prices[markets_at_[site].front()];
    double bound = solution.constant;
    for (std::size_t at = 0; at < demands_.size(); ++at) {
      const Demand& demand = problem_.demands[demands_[at]];
      const auto request = compiled_.request(demand.pod_class);
      double value = std::numeric_limits<double>::infinity();
      for (const Index market : program_.groups[program_.bundles[bundle_of_[at]].group]) {
        value = std::min(value, worth(request, solution.prices[market]));
      }
      bound += (out.values[demands_[at]] = value) * demand.pods;
    }
    if (shares != nullptr) share_out(solution, *shares);
    return std::max(0.0, bound);
  }

 private:
  // Amounts of about the same proportions have one code. Pod slots are left out: they go by size, not by
  // kind.
  [[nodiscard]] std::uint64_t proportions_of(std::span<const Amount> amounts, double steps) const {
    const auto share = [&](std::size_t dim) {
      return std::min(1.0, static_cast<double>(amounts[dim]) * scales_[dim]);
    };
    double size = 1e-300;
    for (std::size_t dim = 0; dim < amounts.size(); ++dim) size += share(dim);
    Hasher code;
    for (std::size_t dim = 0; dim < amounts.size(); ++dim)
      code.add(static_cast<int>(steps * share(dim) / size));
    return code.value();
  }

  Index market_for(Index menu, Index standing_site, std::uint64_t proportions) {
    const Index at = market_names_.intern({menu, standing_site, proportions}) % kMostMarkets;
    slot_at(program_.markets, at).free_room.resize(compiled_.dims());
    return at;
  }

  std::vector<Index> stock_markets(Index menu_index) {
    std::vector<Index> markets;
    const Menu& menu = compiled_.menus[menu_index];
    for (const Index entry : menu.frontier) {
      const auto room = compiled_.room(menu, entry);
      const Index at =
          market_for(menu_index, kNone, problem_.by_proportions ? proportions_of(room, kNodeSteps) : 0);
      if (std::ranges::count(markets, at) == 0) markets.push_back(at);
      Market& market = program_.markets[at];
      market.costs.push_back(menu.entries[entry].price + problem_.node_cost);
      for (std::size_t dim = 0; dim < room.size(); ++dim)
        market.rooms.push_back(std::min(static_cast<double>(room[dim]), program_.totals[dim]));
    }
    return markets;
  }

  void add_markets() {
    markets_at_.resize(compiled_.sites.size());
    std::vector<Index> site_with(compiled_.menus.size(), kNone);
    for (const Index at : sites_) {
      const Site& site = compiled_.sites[at];
      if (compiled_.launch_sites.has(at)) {
        markets_at_[at] =
            site_with[site.menu] == kNone ? stock_markets(site.menu) : markets_at_[site_with[site.menu]];
        site_with[site.menu] = at;
        continue;
      }
      // Standing nodes have markets of their own: a pod that is too large for them gets none of their room.
      markets_at_[at] = {market_for(kNone, at, 0)};
      std::vector<double>& free_room = program_.markets[markets_at_[at].front()].free_room;
      for (const Index node : site.standing) {
        for (std::size_t dim = 0; dim < free_room.size(); ++dim)
          free_room[dim] += static_cast<double>(compiled_.standing[node].room[dim]);
      }
    }
  }

  [[nodiscard]] std::vector<Index> markets_of(const SiteSet& sites) const {
    std::vector<Index> markets;
    for (const Index site : sites& sites_)
      markets.insert(markets.end(), markets_at_[site].begin(), markets_at_[site].end());
    std::ranges::sort(markets);
    markets.erase(std::unique(markets.begin(), markets.end()), markets.end());
    return markets;
  }

  // Pods of about the same proportions belong in the same market, so the program sees only their sum.
  void add_bundles() {
    Interner<SiteSet> site_sets;
    std::vector<Index> group_of_set;
    Interner<std::vector<Index>> groups;
    Interner<std::uint64_t> bundles;
    for (const Index at : demands_) {
      const Demand& demand = problem_.demands[at];
      const Index set = site_sets.intern(demand.sites);
      if (set == group_of_set.size()) group_of_set.push_back(groups.intern(markets_of(demand.sites)));
      const Index group = group_of_set[set];
      const auto request = compiled_.request(demand.pod_class);
      const std::uint64_t proportions = groups[group].size() > 1 ? proportions_of(request, kPodSteps) : 0;
      bundle_of_.push_back(bundles.intern((proportions << 32) | group));
      Bundle& bundle = slot_at(program_.bundles, bundle_of_.back());
      bundle.group = group;
      bundle.load.resize(request.size());
      for (std::size_t dim = 0; dim < request.size(); ++dim)
        bundle.load[dim] += static_cast<double>(request[dim]) * demand.pods;
    }
    program_.groups = groups.things();
  }

  void add_needs() {
    Interner<std::vector<Index>> seen;
    for (const NodeNeed& need : problem_.needs) {
      if (need.sites.empty() || !sites_.includes(need.sites)) continue;
      const std::vector<Index> markets = markets_of(need.sites);
      const Index at = seen.intern(markets);
      if (at >= kMostMarkets) continue;
      MarketNeed& row = slot_at(program_.needs, at);
      row = {markets, std::max(row.nodes, need.nodes)};
    }
  }

  // Splits each bundle over its markets as the solution does, in whole pods.
  void share_out(const MarketSolution& solution, std::vector<FluidSolution::Share>& shares) const {
    std::vector<std::vector<double>> owed(program_.bundles.size());
    std::vector<double> loads(compiled_.sites.size());
    for (std::size_t at = 0; at < demands_.size(); ++at) {
      const Demand& demand = problem_.demands[demands_[at]];
      const std::vector<double>& fractions = solution.fractions[bundle_of_[at]];
      const std::vector<Index>& markets = program_.groups[program_.bundles[bundle_of_[at]].group];
      const double bulk = compiled_.classes[demand.pod_class].bulk;
      std::vector<double>& due = owed[bundle_of_[at]];
      due.resize(markets.size());
      for (std::size_t option = 0; option < due.size(); ++option)
        due[option] += fractions[option] * bulk * demand.pods;
      for (int left = demand.pods; left > 0;) {
        const auto option = std::ranges::max_element(due) - due.begin();
        const int pods = static_cast<int>(std::clamp<double>(std::round(due[option] / bulk), 1, left));
        // Of the sites that are alike, the busiest: fewer sites leave fewer half-empty nodes.
        Index site = kNone;
        for (const Index other : demand.sites) {
          if (markets_at_[other].front() == markets[option] && (site == kNone || loads[other] > loads[site]))
            site = other;
        }
        shares.push_back({demands_[at], site, pods});
        loads[site] += pods * bulk;
        due[option] -= pods * bulk;
        left -= pods;
      }
    }
  }

  const Compiled& compiled_;
  const FluidProblem& problem_;
  std::vector<Index> demands_;
  SiteSet sites_;
  std::vector<double> scales_;  // 1 over the total of each resource.
  Interner<std::tuple<Index, Index, std::uint64_t>> market_names_;
  std::vector<std::vector<Index>> markets_at_;  // By site.
  std::vector<Index> bundle_of_;
  MarketProgram program_;
};

}  // namespace

FluidSolution solve_fluid(const Compiled& compiled, const FluidProblem& problem, bool with_shares) {
  const std::vector<Index> roots = link_sites(compiled, problem.demands);
  Interner<Index> numbers;
  std::vector<std::vector<Index>> parts;
  for (Index at = 0; at < problem.demands.size(); ++at) {
    slot_at(parts, numbers.intern(roots[problem.demands[at].sites.first()])).push_back(at);
  }
  FluidSolution solution{.values = std::vector<double>(problem.demands.size()),
                         .prices = std::vector<std::vector<double>>(compiled.sites.size())};
  std::vector<double> bounds(parts.size());
  std::vector<std::vector<FluidSolution::Share>> shares(parts.size());
  parallel_for(parts.size(), 1, [&](Index at) {
    bounds[at] =
        Part(compiled, problem, std::move(parts[at])).solve(solution, with_shares ? &shares[at] : nullptr);
  });
  for (std::size_t at = 0; at < parts.size(); ++at) {
    solution.bound += bounds[at];
    solution.shares.insert(solution.shares.end(), shares[at].begin(), shares[at].end());
  }
  return solution;
}

}  // namespace nodesmith::solver
