#include "solver/lp/fluid.hpp"

#include <algorithm>
#include <cmath>

#include "solver/lp/market_program.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// The program has a row for each resource in each market. Treating several sites as one market only relaxes
// it.
constexpr std::size_t kMostMarkets = 48;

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
    add_markets();
    add_bundles();
    add_needs();
  }

  // Returns the bound.
  double solve(FluidSolution& out, std::vector<FluidSolution::Share>* shares) {
    const MarketSolution solution = solve_markets(program_);
    for (const Index site : sites_) out.prices[site] = solution.prices[market_of_[site]];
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
  void add_markets() {
    market_of_.assign(compiled_.sites.size(), kNone);
    Interner<Index> menus;
    std::vector<std::pair<Index, Index>> stocked;  // A market, and a menu.
    for (const Index at : sites_) {
      const Site& site = compiled_.sites[at];
      const bool can_launch = compiled_.launch_sites.has(at);
      // Standing nodes have markets of their own: a pod that is too large for them gets none of their room.
      const Index kind = menus.intern(can_launch ? 2 * site.menu : (2 * at) + 1) % kMostMarkets;
      Market& market = slot_at(program_.markets, market_of_[at] = kind);
      market.free_room.resize(compiled_.dims());
      for (const Index node : site.standing) {
        for (std::size_t dim = 0; dim < compiled_.dims(); ++dim)
          market.free_room[dim] += static_cast<double>(compiled_.standing[node].room[dim]);
      }
      if (!can_launch || std::ranges::count(stocked, std::pair(kind, site.menu)) > 0) continue;
      stocked.emplace_back(kind, site.menu);
      const Menu& menu = compiled_.menus[site.menu];
      for (const Index entry : menu.frontier) {
        market.costs.push_back(menu.entries[entry].price + problem_.node_cost);
        for (std::size_t dim = 0; dim < compiled_.dims(); ++dim) {
          market.rooms.push_back(
              std::min(static_cast<double>(compiled_.room(menu, entry)[dim]), program_.totals[dim]));
        }
      }
    }
  }

  [[nodiscard]] std::vector<Index> markets_of(const SiteSet& sites) const {
    std::vector<Index> markets;
    for (const Index site : sites& sites_) markets.push_back(market_of_[site]);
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
    std::vector<double> scales;
    for (const double total : program_.totals) scales.push_back(total > 0 ? 1 / total : 0);
    for (const Index at : demands_) {
      const Demand& demand = problem_.demands[at];
      const Index set = site_sets.intern(demand.sites);
      if (set == group_of_set.size()) group_of_set.push_back(groups.intern(markets_of(demand.sites)));
      const Index group = group_of_set[set];
      const auto request = compiled_.request(demand.pod_class);
      Hasher proportions;
      if (groups[group].size() > 1) {
        double size = 0;
        for (std::size_t dim = 0; dim < request.size(); ++dim)
          size += static_cast<double>(request[dim]) * scales[dim];
        for (std::size_t dim = 0; dim < request.size(); ++dim) {
          proportions.add(static_cast<int>(16 * static_cast<double>(request[dim]) * scales[dim] / size));
        }
      }
      bundle_of_.push_back(bundles.intern((proportions.value() << 32) | group));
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
          if (market_of_[other] == markets[option] && (site == kNone || loads[other] > loads[site]))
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
  std::vector<Index> market_of_;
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
