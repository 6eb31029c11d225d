#include "solver/pack/packer.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <queue>

#include "solver/lp/lp_relaxation.hpp"
#include "solver/pack/filler.hpp"
#include "solver/pack/pattern_packer.hpp"
#include "solver/pack/site_packer.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// Each pod that goes into a node costs a scan of its stock, so large stocks are dealt into several.
constexpr std::size_t kMostLotsInStock = 512;
// No one lot may unbalance one of them.
constexpr double kLargestShareOfStock = 0.02;
// Pods that need many nodes are spread over the sites that are at most this much dearer than their best.
constexpr double kNearlyAsCheap = 1.005;

// Stocks of about the same worth and mix, so that each can use the types that suit the whole.
std::vector<std::vector<Batch>> deal(const Job& job, std::vector<Batch> stock) {
  const std::size_t parts = (stock.size() + kMostLotsInStock - 1) / kMostLotsInStock;
  if (parts <= 1) return {std::move(stock)};
  std::vector<std::tuple<std::uint64_t, double, Batch>> sorted;
  double whole = 0;
  for (const Batch& batch : stock) {
    const auto request = job.compiled.request(job.lots[batch.lot].pod_class);
    const double value = worth(request, job.prices);
    Hasher proportions;
    for (std::size_t dim = 0; dim < request.size(); ++dim)
      proportions.add(static_cast<int>(16 * static_cast<double>(request[dim]) * job.prices[dim] / value));
    sorted.emplace_back(proportions.value(), -job.values[batch.lot] * batch.pods, batch);
    whole += job.values[batch.lot] * batch.pods;
  }
  std::ranges::sort(sorted);
  const double largest_piece = kLargestShareOfStock * whole / static_cast<double>(parts);
  std::vector<std::vector<Batch>> stocks(parts);
  std::priority_queue<std::pair<double, std::size_t>> poorest;  // Less its worth, and a stock.
  for (std::size_t at = 0; at < parts; ++at) poorest.emplace(0, at);
  for (auto [proportions, order, batch] : sorted) {
    const int piece =
        static_cast<int>(std::clamp<double>(largest_piece / job.values[batch.lot], 1, batch.pods));
    for (; batch.pods > 0; batch.pods -= piece) {
      const auto [lack, at] = poorest.top();
      poorest.pop();
      if (stocks[at].empty() || stocks[at].back().lot != batch.lot) stocks[at].push_back({batch.lot, 0});
      stocks[at].back().pods += std::min(piece, batch.pods);
      poorest.emplace(lack - (job.values[batch.lot] * std::min(piece, batch.pods)), at);
    }
  }
  return stocks;
}

// Free room is worth most to pods that are dear to buy for, and hard to fit into what others leave.
std::vector<Batch> fill_bins(const Job& job, std::span<Bin*> bins, std::span<const Batch> stock,
                             const Deadline& deadline) {
  Filler filler(job, stock);
  double largest = 0;
  for (const Filler::Item& item : filler.items()) largest = std::max(largest, item.value);
  for (Index at = 0; at < filler.items().size(); ++at) {
    Filler::Item& item = filler.items()[at];
    const bool has_no_other_home = !filler.sites_of(item).intersects(job.compiled.launch_sites);
    item.appeal = static_cast<float>(1 + (0.5 * std::sqrt(item.value / largest)) +
                                     (filler.nodes_needed(at) > 1 ? 1 : 0) + (has_no_other_home ? 100 : 0));
  }
  for (Bin* bin : bins) {
    if (filler.is_empty()) break;
    deadline.throw_if_stopped();
    const Filler::Filling filling =
        filler.fill(job.tray_of(*bin), {job.site_of(*bin), job.room_of(*bin), job.prices, kNone, 2});
    for (const auto& [lot, pods] : filler.take(filling)) add_batch(bin->batches, lot, pods);
  }
  return filler.rest();
}

// Sends each pod to the site where the fluid relaxation has it. Pods that need many nodes instead follow the
// load, since that is where the nodes will be.
std::vector<std::vector<Batch>> stocks_by_site(const Job& job, const FluidProblem& problem,
                                               const std::vector<Index>& lots) {
  const Compiled& compiled = job.compiled;
  const FluidSolution fluid = solve_fluid(compiled, problem, /*with_shares=*/true);
  std::vector<std::vector<Batch>> stocks(compiled.sites.size());
  std::vector<double> loads(compiled.sites.size());
  std::vector<FluidSolution::Share> followers;
  for (const FluidSolution::Share& share : fluid.shares) {
    if (std::ranges::any_of(job.guarding_of(lots[share.demand]).guards, &Guard::self)) {
      followers.push_back(share);
    } else {
      stocks[share.site].push_back({lots[share.demand], share.pods});
      loads[share.site] += share.pods * job.values[lots[share.demand]];
    }
  }
  std::vector<double> owed(compiled.sites.size());
  std::vector<Index> sites;
  for (auto [demand, first_site, pods] : followers) {
    const auto request = compiled.request(problem.demands[demand].pod_class);
    const double cheapest = worth(request, fluid.prices[first_site]);
    double whole = 0;
    sites.clear();
    for (const Index site : problem.demands[demand].sites) {
      if (loads[site] == 0 || worth(request, fluid.prices[site]) > kNearlyAsCheap * cheapest) continue;
      sites.push_back(site);
      whole += loads[site];
    }
    if (sites.empty()) stocks[first_site].push_back({lots[demand], std::exchange(pods, 0)});
    for (const Index site : sites) owed[site] += pods * loads[site] / whole;
    while (pods > 0) {
      const Index site = std::ranges::max(sites, {}, [&](Index at) { return owed[at]; });
      const int taken = static_cast<int>(std::clamp<double>(owed[site], 1, pods));
      stocks[site].push_back({lots[demand], taken});
      owed[site] -= taken;
      pods -= taken;
    }
  }
  return stocks;
}

Packed pack_stock(const Job& job, Index site, std::vector<Batch> stock, Budget budget,
                  std::optional<Random> dive, const Deadline& deadline) {
  merge_equal_lots(stock);
  Packed all = pack_by_patterns(job, site, stock, budget, dive ? &*dive : nullptr, deadline);
  for (const Bin& bin : all.bins) budget.buy(bin.offer);

  const std::vector<std::vector<Batch>> stocks = deal(job, std::exchange(all.rest, {}));
  std::vector<Packed> results(stocks.size());
  parallel_for(stocks.size(), 1,
               [&](Index at) { results[at] = pack_site(job, site, stocks[at], budget, deadline); });
  for (Packed& result : results) {
    std::ranges::move(result.bins, std::back_inserter(all.bins));
    std::ranges::move(result.rest, std::back_inserter(all.rest));
  }
  return all;
}

// One round of buying at `sites`. The stocks are packed side by side, each as if it had the whole budget.
// Returns the pods that are left, and takes from `open` the sites where a lot can get no further node.
std::vector<Batch> buy_once(const Job& job, std::vector<Bin>& bins, Budget& budget,
                            const std::vector<Batch>& stock, const SiteSet& sites,
                            std::map<Index, SiteSet>& closed, std::optional<Random> dive,
                            const Deadline& deadline) {
  std::vector<Batch> rest;
  FluidProblem problem{.node_cost = job.compiled.options.node_cost};
  std::vector<Index> lots;
  for (const auto& [lot, pods] : stock) {
    SiteSet open = job.sites_to_buy(lot) & sites;
    if (const auto found = closed.find(lot); found != closed.end()) open -= found->second;
    if (open.empty()) {
      rest.push_back({lot, pods});
    } else {
      problem.demands.push_back({job.lots[lot].pod_class, std::move(open), pods});
      lots.push_back(lot);
    }
  }
  if (lots.empty()) return rest;

  std::vector<std::vector<Batch>> stocks = stocks_by_site(job, problem, lots);
  std::vector<Index> stocked;
  for (Index site = 0; site < stocks.size(); ++site) {
    if (!stocks[site].empty()) stocked.push_back(site);
  }
  std::vector<Packed> results(stocked.size());
  parallel_for(stocked.size(), 1, [&](Index at) {
    results[at] = pack_stock(job, stocked[at], std::move(stocks[stocked[at]]), budget, dive, deadline);
  });

  for (std::size_t at = 0; at < stocked.size(); ++at) {
    bool got_all = true;
    for (Bin& bin : results[at].bins) {
      if (budget.affords(bin.offer)) {
        budget.buy(bin.offer);
        bins.push_back(std::move(bin));
      } else {
        got_all = false;
        rest.insert(rest.end(), bin.batches.begin(), bin.batches.end());
      }
    }
    for (const Batch& batch : results[at].rest) {
      rest.push_back(batch);
      if (got_all) closed.try_emplace(batch.lot, job.compiled.no_sites()).first->second.add(stocked[at]);
    }
  }
  merge_equal_lots(rest);
  return rest;
}

bool is_affordable(const Compiled& compiled, const Budget& budget, Index site) {
  return std::ranges::any_of(compiled.menu_of(site).frontier,
                             [&](Index entry) { return budget.affords({site, entry}); });
}

// Returns the pods that no budget is left for at these sites.
std::vector<Batch> buy_at(const Job& job, std::vector<Bin>& bins, Budget& budget, std::vector<Batch> stock,
                          SiteSet sites, std::optional<Random> dive, const Deadline& deadline) {
  std::map<Index, SiteSet> closed;
  const auto progress = [&] {
    return std::accumulate(closed.begin(), closed.end(), bins.size(),
                           [](std::size_t sum, const auto& entry) { return sum + entry.second.count(); });
  };
  for (std::size_t before = kNone; !stock.empty() && before != progress();) {
    before = progress();
    for (const Index site : SiteSet(sites)) {
      if (!is_affordable(job.compiled, budget, site)) sites.remove(site);
    }
    stock = buy_once(job, bins, budget, stock, sites, closed, dive, deadline);
  }
  return stock;
}

// Buys for the pods that need special types, and lets the others use the room that is left on those nodes.
std::vector<Batch> buy_special(const Job& job, std::vector<Bin>& bins, Budget& budget,
                               const std::vector<Batch>& stock, const SiteSet& sites,
                               std::optional<Random> dive, const Deadline& deadline) {
  const SiteSet special = sites & job.compiled.special_sites;
  std::vector<Batch> in_need;
  std::vector<Batch> others;
  for (const Batch& batch : stock)
    (job.sites_to_buy(batch.lot).intersects(special) ? in_need : others).push_back(batch);
  const std::size_t first = bins.size();
  in_need = buy_at(job, bins, budget, std::move(in_need), sites, dive, deadline);
  std::vector<Batch> rest = fill_standing(job, std::span(bins).subspan(first), std::move(others), deadline);
  rest.insert(rest.end(), in_need.begin(), in_need.end());
  merge_equal_lots(rest);
  return rest;
}

}  // namespace

std::vector<Batch> fill_standing(const Job& job, std::span<Bin> bins, std::vector<Batch> stock,
                                 const Deadline& deadline) {
  if (bins.empty()) return stock;
  const std::vector<Index>& part_of = job.part_of_site;
  std::vector<std::pair<std::vector<Bin*>, std::vector<Batch>>> parts(part_of.size());
  for (Bin& bin : bins) parts[part_of[job.site_of(bin)]].first.push_back(&bin);
  for (const Batch& batch : stock) parts[part_of[job.lots[batch.lot].sites.first()]].second.push_back(batch);
  std::erase_if(parts, [](const auto& part) { return part.second.empty(); });

  parallel_for(parts.size(), 1, [&](Index at) {
    auto& [its_bins, its_stock] = parts[at];
    // The smallest gaps first, so that the large ones are still whole for the pods that need them.
    std::ranges::stable_sort(its_bins, {},
                             [&](const Bin* bin) { return worth(job.room_of(*bin), job.prices); });
    // A stock too large to scan for each pod is offered in slices, the largest pods first.
    std::ranges::stable_sort(its_stock, std::greater(),
                             [&](const Batch& batch) { return job.values[batch.lot]; });
    std::vector<Batch> rest;
    const std::size_t slice = 4 * kMostLotsInStock;
    for (std::size_t first = 0; first < its_stock.size(); first += slice) {
      const auto left =
          fill_bins(job, its_bins,
                    std::span(its_stock).subspan(first, std::min(slice, its_stock.size() - first)), deadline);
      rest.insert(rest.end(), left.begin(), left.end());
    }
    its_stock = std::move(rest);
  });
  stock.clear();
  for (const auto& [its_bins, rest] : parts) stock.insert(stock.end(), rest.begin(), rest.end());
  return stock;
}

std::vector<Batch> buy_nodes(const Job& job, std::vector<Bin>& bins, Budget& budget, std::vector<Batch> stock,
                             std::optional<Random> dive, const Deadline& deadline) {
  for (const SiteSet& sites : job.compiled.sites_of_rank) {
    if (job.compiled.shares_special_sites)
      stock = buy_special(job, bins, budget, stock, sites, dive, deadline);
    stock = buy_at(job, bins, budget, std::move(stock), sites, dive, deadline);
  }
  return stock;
}

}  // namespace nodesmith::solver
