#include "solver/pack/packing_problem.hpp"

#include <algorithm>
#include <numeric>

#include "solver/lp/lp_relaxation.hpp"

namespace nodesmith::solver {

void add_batch(std::vector<Batch>& batches, Index lot, int pods) {
  const auto at = std::ranges::find(batches, lot, &Batch::lot);
  if (at == batches.end()) {
    batches.push_back({lot, pods});
  } else {
    at->pods += pods;
  }
}

void merge_equal_lots(std::vector<Batch>& batches) {
  if (!std::ranges::is_sorted(batches)) std::ranges::sort(batches);
  std::vector<Batch> merged;
  for (const Batch& batch : batches) {
    if (merged.empty() || merged.back().lot != batch.lot) merged.push_back({batch.lot, 0});
    merged.back().pods += batch.pods;
  }
  batches = std::move(merged);
}

Job::Job(Draft draft)
    : compiled(draft.cluster.compiled()),
      kernels(kernels_for(compiled.options.portable_kernels ? InstructionSet::kPortable
                                                            : best_instruction_set())),
      guardings(guardings_for(draft)),
      lots(std::move(draft.lots)),
      hosts_(draft.cluster.hosts()),
      bookings_(std::move(draft.bookings)) {
  for (Index lot = 0; lot < lots.size(); ++lot) unpacked.push_back({lot, 0});
  for (const Booking& booking : bookings_) {
    if (booking.lot != kNone) unpacked[booking.lot].pods += booking.pods;
  }
  release_hosts();
  part_of_site = link_sites(compiled, lots);
  appraise();
}

// A host is tied if an affinity holds its pods together, if a spread compares it with the others, or if its
// pods break a guard: it gave up a preference.
std::vector<bool> Job::find_tied_hosts() const {
  std::vector<bool> tied(hosts_.size());
  std::vector<Tray> trays = starts_;
  for (const auto& [pod_class, host, lot, pods] : bookings_) {
    if (host == kNone) continue;
    const bool follows =
        std::ranges::count(compiled.profile_of(pod_class).node_rules, Rule::Test::kNear, &Rule::test) > 0;
    const bool is_compared = !compiled.classes[pod_class].host_spreads.empty();
    if (follows || is_compared || trays[host].allowance(pod_class, pods).pods < pods) tied[host] = true;
    trays[host].add(pod_class, pods);
  }
  return tied;
}

void Job::release_hosts() {
  for (Index at = 0; at < hosts_.size(); ++at) {
    starts_.emplace_back(compiled, guardings,
                         hosts_[at].is_new() ? Load(compiled) : Load(compiled, compiled.standing[at]));
  }
  const std::vector<bool> tied = find_tied_hosts();
  for (Index at = 0; at < hosts_.size(); ++at) {
    first_bins.push_back({.offer = hosts_[at].offer, .host = tied[at] || !hosts_[at].is_new() ? at : kNone});
  }
  const auto first_released = static_cast<Index>(lots.size());
  Interner<std::pair<Index, const SiteSet*>> released;
  for (Booking& booking : bookings_) {
    if (booking.host == kNone) continue;
    if (tied[booking.host]) {
      starts_[booking.host].add(booking.pod_class, booking.pods);
      continue;
    }
    const std::vector<SiteSet>& cells = compiled.partitions[compiled.profile_of(booking.pod_class).cells];
    const SiteSet& cell = *std::ranges::find_if(
        cells, [&](const SiteSet& sites) { return sites.has(hosts_[booking.host].site); });
    booking.lot = first_released + released.intern({booking.pod_class, &cell});
    if (booking.lot == lots.size())
      lots.push_back({booking.pod_class, cell & compiled.classes[booking.pod_class].sites});
    add_batch(first_bins[std::exchange(booking.host, kNone)].batches, booking.lot, booking.pods);
  }
}

Tray Job::start_of(const Bin& bin) const {
  return bin.stays() ? starts_[bin.host] : Tray(compiled, guardings, Load(compiled));
}

Tray Job::tray_of(const Bin& bin) const {
  Tray tray = start_of(bin);
  for (const auto& [lot, pods] : bin.batches) tray.add(lots[lot].pod_class, pods);
  return tray;
}

SiteSet Job::sites_of(const Bin& bin) const {
  SiteSet sites = bin.stays() && bin.offer.exists() ? hosts_[bin.host].sites : compiled.launch_sites;
  for (const Batch& batch : bin.batches) sites &= lots[batch.lot].sites;
  return sites;
}

double Job::value_of(const Bin& bin) const {
  double value = 0;
  for (const auto& [lot, pods] : bin.batches) value += values[lot] * pods;
  return value;
}

Proposal Job::proposal(const std::vector<Bin>& bins) const {
  Proposal proposal;
  std::vector<Index> new_host(hosts_.size(), kNone);
  std::vector<Index> host_of_bin;
  std::vector<Index> next(lots.size() + 1);
  for (const Bin& bin : bins) {
    host_of_bin.push_back(bin.offer.exists()
                              ? static_cast<Index>(compiled.standing.size() + proposal.launches.size())
                              : bin.host);
    if (bin.offer.exists()) proposal.launches.push_back({bin.offer, sites_of(bin)});
    if (bin.stays()) new_host[bin.host] = host_of_bin.back();
    for (const Batch& batch : bin.batches) ++next[batch.lot + 1];
  }
  // The places of each lot, one lot after the other.
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Index> end = next;
  std::vector<std::pair<Index, int>> places(next.back());
  for (std::size_t at = 0; at < bins.size(); ++at) {
    for (const auto& [lot, pods] : bins[at].batches) places[end[lot]++] = {host_of_bin[at], pods};
  }

  proposal.steps.reserve(bookings_.size() + places.size());
  for (auto [pod_class, host, lot, pods] : bookings_) {
    if (lot == kNone) proposal.steps.push_back({pod_class, new_host[host], pods});
    while (lot != kNone && pods > 0 && next[lot] < end[lot]) {
      auto& [place, left] = places[next[lot]];
      const int taken = std::min(pods, left);
      proposal.steps.push_back({pod_class, place, taken});
      pods -= taken;
      left -= taken;
      if (left == 0) ++next[lot];
    }
  }
  return proposal;
}

void Job::appraise() {
  FluidProblem problem{.node_cost = compiled.options.node_cost};
  std::vector<int> pods(lots.size());
  for (const Booking& booking : bookings_) {
    if (booking.lot != kNone) pods[booking.lot] += booking.pods;
  }
  std::vector<double> totals(compiled.dims());
  std::vector<Index> lot_of_demand;
  for (Index at = 0; at < lots.size(); ++at) {
    const auto request = compiled.request(lots[at].pod_class);
    for (std::size_t dim = 0; dim < totals.size(); ++dim)
      totals[dim] += static_cast<double>(request[dim]) * pods[at];
    const auto ranked = std::ranges::find_if(
        compiled.sites_of_rank, [&](const SiteSet& sites) { return sites.intersects(lots[at].sites); });
    if (ranked == compiled.sites_of_rank.end()) continue;
    problem.demands.push_back({lots[at].pod_class, lots[at].sites & *ranked, pods[at]});
    lot_of_demand.push_back(at);
  }
  const FluidSolution fluid = solve_fluid(compiled, problem, /*with_shares=*/true);
  floor = fluid.bound;

  prices.assign(totals.size(), 0);
  for (const auto& [demand, site, share] : fluid.shares) {
    const auto request = compiled.request(problem.demands[demand].pod_class);
    for (std::size_t dim = 0; dim < totals.size(); ++dim)
      prices[dim] += fluid.prices[site][dim] * static_cast<double>(request[dim]) * share;
  }
  // A resource that is left over everywhere costs nothing, but pods that need only it must still count.
  const double least = kLeastShareOfValue * (floor > 0 ? floor : 1);
  for (std::size_t dim = 0; dim < totals.size(); ++dim)
    prices[dim] = std::max(prices[dim], least) / std::max(totals[dim], 1.0);

  values.resize(lots.size());
  for (Index at = 0; at < lots.size(); ++at) values[at] = worth(compiled.request(lots[at].pod_class), prices);
  for (Index demand = 0; demand < lot_of_demand.size(); ++demand) {
    double& value = values[lot_of_demand[demand]];
    value = (0.1 * value) + (0.9 * fluid.values[demand]);
  }
}

}  // namespace nodesmith::solver
