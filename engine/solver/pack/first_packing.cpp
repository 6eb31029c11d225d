#include "solver/pack/first_packing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <queue>
#include <ranges>

#include "solver/compile/pareto_front.hpp"
#include "solver/lp/lp_relaxation.hpp"
#include "solver/pack/covering.hpp"
#include "solver/pack/filler.hpp"
#include "solver/pack/pattern_packer.hpp"
#include "solver/pack/site_packer.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// Each pod that goes into a node costs a scan of its stock, so large stocks are dealt into several.
constexpr std::size_t kMostItemTypes = 512;
// No one item type may unbalance one of them.
constexpr double kLargestShareOfStock = 0.02;
// Pods that need many nodes are spread over the sites that are at most this much more expensive than their
// best.
constexpr double kNearlyAsCheap = 1.005;

// Stocks of about the same worth and mix, so that each can use the types that suit the whole.
std::vector<ItemCounts> deal(const PackingProblem& packing, ItemCounts stock) {
  const std::size_t parts = (stock.size() + kMostItemTypes - 1) / kMostItemTypes;
  if (parts <= 1) return {std::move(stock)};
  std::vector<std::tuple<std::uint64_t, double, ItemCount>> sorted;
  double whole = 0;
  for (const ItemCount& some : stock) {
    const auto request = packing.request_of(some.item_type);
    const double value = worth(request, packing.prices);
    Hasher proportions;
    for (std::size_t dim = 0; dim < request.size(); ++dim)
      proportions.add(static_cast<int>(16 * static_cast<double>(request[dim]) * packing.prices[dim] / value));
    sorted.emplace_back(proportions.value(), -packing.values[some.item_type] * some.pods, some);
    whole += packing.values[some.item_type] * some.pods;
  }
  std::ranges::sort(sorted);
  const double largest_piece = kLargestShareOfStock * whole / static_cast<double>(parts);
  std::vector<ItemCounts> stocks(parts);
  std::priority_queue<std::pair<double, std::size_t>> poorest;  // Less its worth, and a stock.
  for (std::size_t at = 0; at < parts; ++at) poorest.emplace(0, at);
  for (auto [proportions, order, some] : sorted) {
    const int piece =
        static_cast<int>(std::clamp<double>(largest_piece / packing.values[some.item_type], 1, some.pods));
    for (; some.pods > 0; some.pods -= piece) {
      const auto [lack, at] = poorest.top();
      poorest.pop();
      if (stocks[at].empty() || stocks[at].back().item_type != some.item_type)
        stocks[at].push_back({some.item_type, 0});
      stocks[at].back().pods += std::min(piece, some.pods);
      poorest.emplace(lack - (packing.values[some.item_type] * std::min(piece, some.pods)), at);
    }
  }
  return stocks;
}

// Free space is worth most to pods that are expensive to buy for, and hard to fit into what others leave.
ItemCounts fill_bins(const PackingProblem& packing, std::span<Bin*> bins, std::span<const ItemCount> stock,
                     const Deadline& deadline) {
  Filler filler(packing, stock);
  double largest = 0;
  for (const Filler::StockItem& item : filler.items()) largest = std::max(largest, item.value);
  for (Index at = 0; at < filler.items().size(); ++at) {
    Filler::StockItem& item = filler.items()[at];
    const bool cannot_launch = !filler.sites_of(item).intersects(packing.compiled.nodes.launch_sites);
    item.appeal = static_cast<float>(1 + (0.5 * std::sqrt(item.value / largest)) +
                                     (filler.nodes_needed(at) > 1 ? 1 : 0) + (cannot_launch ? 100 : 0));
  }
  // Most nodes of a large cluster have room for none of the pods, and a filling begins with a scan of them
  // all.
  SmallestRequests smallest;
  for (const ItemCount& some : std::views::reverse(stock)) smallest.add(packing.request_of(some.item_type));
  std::vector<Amount> free(packing.compiled.dims());
  for (Bin* bin : bins) {
    if (filler.is_empty()) break;
    deadline.throw_if_stopped();
    packing.measure_free_space(*bin, free);
    if (!smallest.has_one_as_good_as(free)) continue;
    const Filler::Filling filling = filler.fill(
        packing.open(*bin), {packing.site_of(*bin), packing.available_in(*bin), packing.prices, kNone, 2});
    for (const auto& [item_type, pods] : filler.take(filling)) add_count(bin->contents, item_type, pods);
  }
  return filler.rest();
}

// Sends each pod to the site where the LP relaxation has it. Pods that need many nodes instead follow the
// load, since that is where the nodes will be.
std::vector<ItemCounts> stocks_by_site(const PackingProblem& packing, const LpRelaxation& problem,
                                       const std::vector<Index>& item_types) {
  const Compiled& compiled = packing.compiled;
  const LpSolution lp = solve_relaxation(compiled, problem, /*with_shares=*/true);
  std::vector<ItemCounts> stocks(compiled.nodes.sites.size());
  std::vector<double> loads(compiled.nodes.sites.size());
  std::vector<LpSolution::DemandShare> followers;
  for (const LpSolution::DemandShare& share : lp.shares) {
    if (std::ranges::any_of(packing.rules_of(item_types[share.demand]).caps, &PerNodeCap::self)) {
      followers.push_back(share);
    } else {
      stocks[share.site].push_back({item_types[share.demand], share.pods});
      loads[share.site] += share.pods * packing.values[item_types[share.demand]];
    }
  }
  std::vector<double> owed(compiled.nodes.sites.size());
  std::vector<SiteIndex> sites;
  for (auto [demand, first_site, pods] : followers) {
    const auto request = problem.demands[demand].request;
    const double cheapest = worth(request, lp.prices[first_site]);
    double whole = 0;
    sites.clear();
    for (const SiteIndex site : problem.demands[demand].sites) {
      if (loads[site] == 0 || lp.prices[site].empty() ||
          worth(request, lp.prices[site]) > kNearlyAsCheap * cheapest)
        continue;
      sites.push_back(site);
      whole += loads[site];
    }
    if (sites.empty()) stocks[first_site].push_back({item_types[demand], std::exchange(pods, 0)});
    for (const SiteIndex site : sites) owed[site] += pods * loads[site] / whole;
    while (pods > 0) {
      const SiteIndex site = std::ranges::max(sites, {}, [&](Index at) { return owed[at]; });
      const int taken = static_cast<int>(std::clamp<double>(owed[site], 1, pods));
      stocks[site].push_back({item_types[demand], taken});
      owed[site] -= taken;
      pods -= taken;
    }
  }
  return stocks;
}

// Adds nodes for what is left of `all`.
Packed pack_rest(const PackingProblem& packing, SiteIndex site, Packed all, RemainingLimits limits,
                 const Deadline& deadline) {
  for (const Bin& bin : all.bins) limits.buy(bin.offer);

  const std::vector<ItemCounts> stocks = deal(packing, std::exchange(all.rest, {}));
  std::vector<Packed> results(stocks.size());
  parallel_for(stocks.size(), 1,
               [&](Index at) { results[at] = pack_site(packing, site, stocks[at], limits, deadline); });
  for (Packed& result : results) {
    std::ranges::move(result.bins, std::back_inserter(all.bins));
    std::ranges::move(result.rest, std::back_inserter(all.rest));
  }
  return all;
}

Packed pack_stock(const PackingProblem& packing, SiteIndex site, ItemCounts stock,
                  const RemainingLimits& limits, std::optional<Random> dive, const Deadline& deadline) {
  merge_counts(stock);
  Packed by_patterns = pack_by_patterns(packing, site, stock, limits, dive ? &*dive : nullptr, deadline);
  const bool had_patterns = !by_patterns.bins.empty();
  Packed packed = pack_rest(packing, site, std::move(by_patterns), limits, deadline);
  if (had_patterns || !packed.rest.empty() || deadline.is_over()) return packed;
  // Only now does it show whether the cheap types are so small that patterns are worth pricing.
  by_patterns =
      pack_by_patterns(packing, site, stock, limits, dive ? &*dive : nullptr, deadline, packed.bins.size());
  if (by_patterns.bins.empty()) return packed;
  Packed other = pack_rest(packing, site, std::move(by_patterns), limits, deadline);
  if (other.rest.empty() && packing.cost_of(other.bins) < packing.cost_of(packed.bins)) return other;
  return packed;
}

// One round of buying at `sites`. The stocks are packed side by side, each as if it had all of the quotas.
// Returns the pods that are left, and adds to `closed` the sites where an item type can get no further node.
ItemCounts buy_once(const PackingProblem& packing, std::vector<Bin>& bins, RemainingLimits& limits,
                    const ItemCounts& stock, const SiteSet& sites, std::map<Index, SiteSet>& closed,
                    std::optional<Random> dive, const Deadline& deadline) {
  ItemCounts rest;
  LpRelaxation problem{.node_cost = packing.compiled.options.node_cost};
  if (packing.has_misleading_types) problem.small_type_fullness = packing.small_type_fullness;
  problem.demands.reserve(stock.size());
  std::vector<Index> item_types;
  for (const auto& [item_type, pods] : stock) {
    SiteSet left_open = packing.sites_to_buy(item_type) & sites;
    if (const auto found = closed.find(item_type); found != closed.end()) left_open -= found->second;
    if (left_open.empty()) {
      rest.push_back({item_type, pods});
    } else {
      problem.demands.push_back(packing.demand_of(item_type, std::move(left_open), pods));
      item_types.push_back(item_type);
    }
  }
  if (item_types.empty()) return rest;
  if (are_scattered(packing.compiled, problem.demands)) {
    const std::size_t before = bins.size();
    ItemCounts left = buy_cover(packing, bins, limits, problem, item_types, deadline);
    if (bins.size() > before) {
      rest.insert(rest.end(), left.begin(), left.end());
      merge_counts(rest);
      return rest;
    }
  }

  std::vector<ItemCounts> stocks = stocks_by_site(packing, problem, item_types);
  std::vector<SiteIndex> stocked;
  for (SiteIndex site = 0; site < stocks.size(); ++site) {
    if (!stocks[site].empty()) stocked.push_back(site);
  }
  std::vector<Packed> results(stocked.size());
  parallel_for(stocked.size(), 1, [&](Index at) {
    results[at] = pack_stock(packing, stocked[at], std::move(stocks[stocked[at]]), limits, dive, deadline);
  });

  for (std::size_t at = 0; at < stocked.size(); ++at) {
    bool got_all = true;
    for (Bin& bin : results[at].bins) {
      if (limits.affords(bin.offer)) {
        limits.buy(bin.offer);
        bins.push_back(std::move(bin));
      } else {
        got_all = false;
        rest.insert(rest.end(), bin.contents.begin(), bin.contents.end());
      }
    }
    for (const ItemCount& some : results[at].rest) {
      rest.push_back(some);
      if (got_all)
        closed.try_emplace(some.item_type, packing.compiled.no_sites()).first->second.add(stocked[at]);
    }
  }
  merge_counts(rest);
  return rest;
}

bool is_affordable(const Compiled& compiled, const RemainingLimits& limits, SiteIndex site) {
  return std::ranges::any_of(compiled.offerings_at(site).frontier,
                             [&](Index entry) { return limits.affords({site, entry}); });
}

// Returns the pods that no quota is left for at these sites.
ItemCounts buy_at(const PackingProblem& packing, std::vector<Bin>& bins, RemainingLimits& limits,
                  ItemCounts stock, SiteSet sites, std::optional<Random> dive, const Deadline& deadline) {
  std::map<Index, SiteSet> closed;
  const auto progress = [&] {
    return std::accumulate(closed.begin(), closed.end(), bins.size(),
                           [](std::size_t sum, const auto& entry) { return sum + entry.second.count(); });
  };
  for (std::size_t before = kNone; !stock.empty() && before != progress();) {
    before = progress();
    sites = sites.where([&](SiteIndex site) { return is_affordable(packing.compiled, limits, site); });
    stock = buy_once(packing, bins, limits, stock, sites, closed, dive, deadline);
  }
  return stock;
}

// Buys for the pods that need special types, and lets the others use the space that is left on those nodes.
ItemCounts buy_special(const PackingProblem& packing, std::vector<Bin>& bins, RemainingLimits& limits,
                       const ItemCounts& stock, const SiteSet& sites, std::optional<Random> dive,
                       const Deadline& deadline) {
  const SiteSet special = sites & packing.compiled.nodes.special_sites;
  ItemCounts in_need;
  ItemCounts others;
  for (const ItemCount& some : stock)
    (packing.sites_to_buy(some.item_type).intersects(special) ? in_need : others).push_back(some);
  const std::size_t first = bins.size();
  in_need = buy_at(packing, bins, limits, std::move(in_need), sites, dive, deadline);
  ItemCounts rest = fill_existing(packing, std::span(bins).subspan(first), std::move(others), deadline);
  rest.insert(rest.end(), in_need.begin(), in_need.end());
  merge_counts(rest);
  return rest;
}

}  // namespace

ItemCounts fill_existing(const PackingProblem& packing, std::span<Bin> bins, ItemCounts stock,
                         const Deadline& deadline) {
  if (bins.empty()) return stock;
  const std::vector<Index>& part_of = packing.part_of_site;
  std::vector<std::pair<std::vector<Bin*>, ItemCounts>> parts(part_of.size());
  for (Bin& bin : bins) parts[part_of[packing.site_of(bin)]].first.push_back(&bin);
  for (const ItemCount& some : stock)
    parts[part_of[packing.item_types[some.item_type].sites.first()]].second.push_back(some);
  std::erase_if(parts, [](const auto& part) { return part.second.empty(); });

  parallel_for(parts.size(), 1, [&](Index at) {
    auto& [its_bins, its_stock] = parts[at];
    // The smallest bins first, so that the large ones are still whole for the pods that need them.
    std::ranges::stable_sort(
        its_bins, {}, [&](const Bin* bin) { return worth(packing.available_in(*bin), packing.prices); });
    // A stock too large to scan for each pod is offered in slices, the largest pods first.
    std::ranges::stable_sort(its_stock, std::greater(),
                             [&](const ItemCount& some) { return packing.values[some.item_type]; });
    ItemCounts rest;
    const std::size_t slice = 4 * kMostItemTypes;
    for (std::size_t first = 0; first < its_stock.size(); first += slice) {
      const auto left =
          fill_bins(packing, its_bins,
                    std::span(its_stock).subspan(first, std::min(slice, its_stock.size() - first)), deadline);
      rest.insert(rest.end(), left.begin(), left.end());
    }
    its_stock = std::move(rest);
  });
  stock.clear();
  for (const auto& [its_bins, rest] : parts) stock.insert(stock.end(), rest.begin(), rest.end());
  return stock;
}

ItemCounts buy_nodes(const PackingProblem& packing, std::vector<Bin>& bins, ItemCounts stock,
                     std::optional<Random> dive, const Deadline& deadline) {
  RemainingLimits limits = packing.limits_after(bins);
  for (const SiteSet& sites : packing.compiled.nodes.sites_of_rank) {
    if (packing.compiled.pods.share_special_sites)
      stock = buy_special(packing, bins, limits, stock, sites, dive, deadline);
    stock = buy_at(packing, bins, limits, std::move(stock), sites, dive, deadline);
  }
  return stock;
}

}  // namespace nodesmith::solver
