#include "solver/pack/improver.hpp"

#include <algorithm>
#include <cmath>

#include "solver/pack/packer.hpp"
#include "solver/pack/ruin_and_recreate.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

constexpr double kBinsInGroup = 64;

struct Group {
  std::vector<Bin> bins;
  double waste = 0;
  std::uint64_t seed = 0;
};

double waste_of(const Job& job, const Bin& bin) {
  return bin.stays() ? 0 : std::max(0.0, job.cost_of(bin) - job.value_of(bin));
}

// Takes the bins that may change. Bins that no pod could move between are never in one group.
std::vector<Group> form_groups(const Job& job, const Homes& homes, const std::vector<Index>& part_of,
                               std::vector<Bin>& bins, bool worst_together, Random& random) {
  std::vector<std::vector<Bin>> parts(part_of.size());
  for (Bin& bin : std::exchange(bins, {})) {
    const Index site = job.site_of(bin);
    (homes.is_rationed(site) && !bin.stays() ? bins : parts[part_of[site]]).push_back(std::move(bin));
  }
  std::vector<Group> groups;
  for (std::vector<Bin>& part : parts) {
    if (part.empty()) continue;
    std::vector<std::pair<double, Index>> order;
    std::size_t bought = 0;
    for (Index at = 0; at < part.size(); ++at) {
      const double key =
          worst_together ? -waste_of(job, part[at]) * (0.2 + random.fraction()) : random.fraction();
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
      Group& group = groups[first + (part[at].stays() ? random.below(count) : dealt++ * count / bought)];
      group.waste += waste_of(job, part[at]) + (1e-3 * job.cost_of(part[at]));
      group.bins.push_back(std::move(part[at]));
    }
  }
  for (Group& group : groups) group.seed = random.next();
  return groups;
}

}  // namespace

double cost_of(const Job& job, const std::vector<Bin>& bins) {
  double cost = 0;
  for (const Bin& bin : bins) cost += job.cost_of(bin);
  return cost;
}

Budget budget_after(const Job& job, const std::vector<Bin>& bins) {
  Budget budget = job.ignores_quotas ? Budget::unlimited(job.compiled) : Budget(job.compiled);
  for (const Bin& bin : bins) {
    if (bin.offer.exists()) budget.buy(bin.offer);
  }
  return budget;
}

void improve(const Job& job, std::vector<Bin>& bins, std::int64_t work, bool worst_together, Random& random,
             const Deadline& deadline) {
  if (deadline.is_over()) return;
  const Budget budget = budget_after(job, bins);
  const Homes homes(job, budget);
  std::vector<Group> groups = form_groups(job, homes, job.part_of_site, bins, worst_together, random);
  double waste = 1e-12;
  for (const Group& group : groups) waste += group.waste;
  parallel_for(groups.size(), 1, [&](Index at) {
    Group& group = groups[at];
    const double share = group.waste / waste;
    regroup(job, homes, group.bins, budget.part(groups.size()),
            static_cast<std::int64_t>(share * static_cast<double>(work)), Random(group.seed), deadline);
  });
  for (Group& group : groups) std::ranges::move(group.bins, std::back_inserter(bins));
}

void prefer_standing_room(const Job& job, std::vector<Bin>& bins, const Deadline& deadline) {
  const auto bought = std::ranges::stable_partition(bins, &Bin::stays);
  if (bought.size() == bins.size() || bought.empty()) return;
  std::vector<Batch> stock;
  for (const Bin& bin : bought) stock.insert(stock.end(), bin.batches.begin(), bin.batches.end());
  merge_equal_lots(stock);
  std::vector<int> moved(job.lots.size());
  for (const auto& [lot, pods] : stock) moved[lot] = pods;
  for (const auto& [lot, pods] : fill_standing(job, {bins.begin(), bought.begin()}, stock, deadline))
    moved[lot] -= pods;

  Budget budget = budget_after(job, bins);
  for (Bin& bin : bought) {
    bool lost_pods = false;
    for (auto& [lot, pods] : bin.batches) {
      const int gone = std::min(pods, moved[lot]);
      pods -= gone;
      moved[lot] -= gone;
      lost_pods = lost_pods || gone > 0;
    }
    if (!lost_pods) continue;
    std::erase_if(bin.batches, [](const Batch& batch) { return batch.pods == 0; });
    const SiteSet sites =
        job.sites_of(bin) & job.compiled.sites_of_rank[job.compiled.sites[bin.offer.site].rank];
    const Offer smaller =
        best_offer(job.compiled, budget, sites, job.tray_of(bin).load(), {.returned = bin.offer});
    if (!smaller.exists()) continue;
    budget.give_back(std::exchange(bin.offer, smaller));
    budget.buy(smaller);
  }
  std::erase_if(bins, [](const Bin& bin) { return !bin.stays() && bin.batches.empty(); });
}

}  // namespace nodesmith::solver
