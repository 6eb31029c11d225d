#include "solver/pack/improver.hpp"

#include <algorithm>
#include <cmath>

#include "solver/pack/first_packing.hpp"
#include "solver/pack/ruin_and_recreate.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

constexpr double kBinsInGroup = 64;

struct BinGroup {
  std::vector<Bin> bins;
  double waste = 0;
  std::uint64_t seed = 0;
};

double waste_of(const PackingProblem& packing, const Bin& bin) {
  return bin.stays() ? 0 : std::max(0.0, packing.cost_of(bin) - packing.value_of(bin));
}

// Takes the bins that may change. Bins that no pod could move between are never in one group.
std::vector<BinGroup> form_groups(const PackingProblem& packing, const BestRanks& best_ranks,
                                  const std::vector<Index>& part_of, std::vector<Bin>& bins,
                                  bool worst_together, Random& random) {
  std::vector<std::vector<Bin>> parts(part_of.size());
  for (Bin& bin : std::exchange(bins, {})) {
    const SiteIndex site = packing.site_of(bin);
    (best_ranks.is_rationed(site) && !bin.stays() ? bins : parts[part_of[site]]).push_back(std::move(bin));
  }
  std::vector<BinGroup> groups;
  for (std::vector<Bin>& part : parts) {
    if (part.empty()) continue;
    std::vector<std::pair<double, Index>> order;
    std::size_t bought = 0;
    for (Index at = 0; at < part.size(); ++at) {
      const double key =
          worst_together ? -waste_of(packing, part[at]) * (0.2 + random.fraction()) : random.fraction();
      order.emplace_back(key, at);
      bought += part[at].stays() ? 0 : 1;
    }
    std::ranges::sort(order);
    const std::size_t first = groups.size();
    const auto count = std::max<std::size_t>(
        1, static_cast<std::size_t>(std::ceil(static_cast<double>(bought) / kBinsInGroup)));
    groups.resize(first + count);
    std::size_t dealt = 0;
    for (const auto& [key, at] : order) {
      BinGroup& group = groups[first + (part[at].stays() ? random.below(count) : dealt++ * count / bought)];
      group.waste += waste_of(packing, part[at]) + (1e-3 * packing.cost_of(part[at]));
      group.bins.push_back(std::move(part[at]));
    }
  }
  for (BinGroup& group : groups) group.seed = random.next();
  return groups;
}

}  // namespace

void improve(const PackingProblem& packing, std::vector<Bin>& bins, std::int64_t work, bool worst_together,
             Random& random, const Deadline& deadline) {
  if (deadline.is_over()) return;
  const RemainingLimits limits = packing.limits_after(bins);
  const BestRanks best_ranks(packing, limits);
  std::vector<BinGroup> groups =
      form_groups(packing, best_ranks, packing.part_of_site, bins, worst_together, random);
  double waste = 1e-12;
  for (const BinGroup& group : groups) waste += group.waste;
  parallel_for(groups.size(), 1, [&](Index at) {
    BinGroup& group = groups[at];
    const double share = group.waste / waste;
    ruin_and_recreate(packing, best_ranks, group.bins, limits.part(groups.size()),
                      static_cast<std::int64_t>(share * static_cast<double>(work)), Random(group.seed),
                      deadline);
  });
  for (BinGroup& group : groups) std::ranges::move(group.bins, std::back_inserter(bins));
}

void prefer_existing_nodes(const PackingProblem& packing, std::vector<Bin>& bins, const Deadline& deadline) {
  const auto bought = std::ranges::stable_partition(bins, &Bin::stays);
  if (bought.size() == bins.size() || bought.empty()) return;
  ItemCounts stock;
  for (const Bin& bin : bought) stock.insert(stock.end(), bin.contents.begin(), bin.contents.end());
  merge_counts(stock);
  std::vector<int> moved(packing.item_types.size());
  for (const auto& [item_type, pods] : stock) moved[item_type] = pods;
  for (const auto& [item_type, pods] :
       fill_existing(packing, {bins.begin(), bought.begin()}, stock, deadline))
    moved[item_type] -= pods;

  RemainingLimits limits = packing.limits_after(bins);
  for (Bin& bin : bought) {
    bool lost_pods = false;
    for (auto& [item_type, pods] : bin.contents) {
      const int gone = std::min(pods, moved[item_type]);
      pods -= gone;
      moved[item_type] -= gone;
      lost_pods = lost_pods || gone > 0;
    }
    if (!lost_pods) continue;
    std::erase_if(bin.contents, [](const ItemCount& some) { return some.pods == 0; });
    const SiteSet sites = packing.sites_of(bin) &
                          packing.compiled.nodes.sites_of_rank[packing.compiled.site(bin.offer.site).rank];
    const Offer smaller =
        best_offer(packing.compiled, limits, sites, packing.open(bin).load(), {.returned = bin.offer});
    if (!smaller.exists()) continue;
    limits.give_back(std::exchange(bin.offer, smaller));
    limits.buy(smaller);
  }
  std::erase_if(bins, [](const Bin& bin) { return !bin.stays() && bin.contents.empty(); });
}

}  // namespace nodesmith::solver
