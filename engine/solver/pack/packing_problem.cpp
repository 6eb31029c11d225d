#include "solver/pack/packing_problem.hpp"

#include <algorithm>
#include <numeric>

#include "solver/lp/lp_relaxation.hpp"

namespace nodesmith::solver {

void add_count(ItemCounts& contents, Index item_type, int pods) {
  add_pods(contents, {item_type, pods}, &ItemCount::item_type);
}

void merge_counts(ItemCounts& contents) {
  if (!std::ranges::is_sorted(contents)) std::ranges::sort(contents);
  ItemCounts merged;
  for (const ItemCount& some : contents) {
    if (merged.empty() || merged.back().item_type != some.item_type) merged.push_back({some.item_type, 0});
    merged.back().pods += some.pods;
  }
  contents = std::move(merged);
}

PackingProblem::PackingProblem(PartialSolution partial)
    : compiled(partial.state.compiled()),
      kernels(kernels_for(compiled.options.portable_kernels ? InstructionSet::kPortable
                                                            : best_instruction_set())),
      bin_rules(bin_rules_for(partial)),
      item_types(std::move(partial.item_types)),
      hosts_(partial.state.hosts()),
      steps_(std::move(partial.steps)) {
  for (Index item_type = 0; item_type < item_types.size(); ++item_type) unpacked.push_back({item_type, 0});
  for (const PlannedStep& step : steps_) {
    if (step.item_type != kNone) unpacked[step.item_type].pods += step.pods;
  }
  release_hosts();
  part_of_site = link_sites(compiled, item_types);
  appraise();
}

// A host is tied if an affinity holds its pods together, if a spread compares it with the others, or if its
// pods break a cap: it gave up a preference.
std::vector<bool> PackingProblem::find_tied_hosts() const {
  std::vector<bool> tied(hosts_.size());
  IndexedVector<HostIndex, OpenBin> open_bins = starts_;
  for (const auto& [pod_class, host, item_type, pods] : steps_) {
    if (host == kNone) continue;
    const bool follows =
        std::ranges::count(compiled.profile_of(pod_class).node_rules, Rule::Test::kNear, &Rule::test) > 0;
    const bool is_compared = !compiled.pods.classes[pod_class].host_spreads.empty();
    if (follows || is_compared || open_bins[host].allowance(pod_class, pods).pods < pods) tied[host] = true;
    open_bins[host].add(pod_class, pods);
  }
  return tied;
}

void PackingProblem::release_hosts() {
  for (HostIndex at = 0; at < hosts_.size(); ++at) {
    starts_.emplace_back(
        compiled, bin_rules,
        hosts_[at].is_new() ? HostLoad(compiled) : HostLoad(compiled, compiled.nodes.existing[at]));
  }
  const std::vector<bool> tied = find_tied_hosts();
  for (HostIndex at = 0; at < hosts_.size(); ++at) {
    first_bins.push_back({.offer = hosts_[at].offer, .host = tied[at] || !hosts_[at].is_new() ? at : kNone});
  }
  const auto first_released = static_cast<Index>(item_types.size());
  Interner<std::pair<ClassIndex, const SiteSet*>> released;
  for (PlannedStep& step : steps_) {
    if (step.host == kNone) continue;
    if (tied[step.host]) {
      starts_[step.host].add(step.pod_class, step.pods);
      continue;
    }
    const std::vector<SiteSet>& cells = compiled.cells_of(step.pod_class);
    const SiteSet& cell =
        *std::ranges::find_if(cells, [&](const SiteSet& sites) { return sites.has(hosts_[step.host].site); });
    step.item_type = first_released + released.intern({step.pod_class, &cell});
    if (step.item_type == item_types.size())
      item_types.push_back({step.pod_class, cell & compiled.sites_of(step.pod_class)});
    add_count(first_bins[std::exchange(step.host, kNone)].contents, step.item_type, step.pods);
  }
}

OpenBin PackingProblem::start_of(const Bin& bin) const {
  return bin.stays() ? starts_[bin.host] : OpenBin(compiled, bin_rules, HostLoad(compiled));
}

OpenBin PackingProblem::open(const Bin& bin) const {
  OpenBin open_bin = start_of(bin);
  for (const auto& [item_type, pods] : bin.contents) open_bin.add(item_types[item_type].pod_class, pods);
  return open_bin;
}

SiteSet PackingProblem::sites_of(const Bin& bin) const {
  SiteSet sites = bin.stays() && bin.offer.exists() ? hosts_[bin.host].sites : compiled.nodes.launch_sites;
  for (const ItemCount& some : bin.contents) sites &= item_types[some.item_type].sites;
  return sites;
}

double PackingProblem::cost_of(const std::vector<Bin>& bins) const {
  double cost = 0;
  for (const Bin& bin : bins) cost += cost_of(bin);
  return cost;
}

RemainingLimits PackingProblem::limits_after(const std::vector<Bin>& bins) const {
  RemainingLimits limits = ignores_quotas ? RemainingLimits::unlimited(compiled) : RemainingLimits(compiled);
  for (const Bin& bin : bins) {
    if (bin.offer.exists()) limits.buy(bin.offer);
  }
  return limits;
}

double PackingProblem::value_of(const Bin& bin) const {
  double value = 0;
  for (const auto& [item_type, pods] : bin.contents) value += values[item_type] * pods;
  return value;
}

ProposedPlan PackingProblem::proposal(const std::vector<Bin>& bins) const {
  ProposedPlan proposal;
  std::vector<HostIndex> new_host(hosts_.size());
  std::vector<HostIndex> host_of_bin;
  std::vector<Index> next(item_types.size() + 1);
  for (const Bin& bin : bins) {
    host_of_bin.push_back(
        bin.offer.exists() ? HostIndex(compiled.nodes.existing.size() + proposal.launches.size()) : bin.host);
    if (bin.offer.exists()) proposal.launches.push_back({bin.offer, sites_of(bin)});
    if (bin.stays()) new_host[bin.host] = host_of_bin.back();
    for (const ItemCount& some : bin.contents) ++next[some.item_type + 1];
  }
  // The places of each item type, one item type after the other.
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Index> end = next;
  std::vector<std::pair<HostIndex, int>> places(next.back());
  for (std::size_t at = 0; at < bins.size(); ++at) {
    for (const auto& [item_type, pods] : bins[at].contents)
      places[end[item_type]++] = {host_of_bin[at], pods};
  }

  proposal.steps.reserve(steps_.size() + places.size());
  for (auto [pod_class, host, item_type, pods] : steps_) {
    if (item_type == kNone) proposal.steps.push_back({pod_class, new_host[host], pods});
    while (item_type != kNone && pods > 0 && next[item_type] < end[item_type]) {
      auto& [place, left] = places[next[item_type]];
      const int taken = std::min(pods, left);
      proposal.steps.push_back({pod_class, place, taken});
      pods -= taken;
      left -= taken;
      if (left == 0) ++next[item_type];
    }
  }
  return proposal;
}

void PackingProblem::appraise() {
  LpRelaxation problem{.node_cost = compiled.options.node_cost};
  std::vector<int> pods(item_types.size());
  for (const PlannedStep& step : steps_) {
    if (step.item_type != kNone) pods[step.item_type] += step.pods;
  }
  std::vector<double> totals(compiled.dims());
  std::vector<Index> item_type_of;
  for (Index at = 0; at < item_types.size(); ++at) {
    add_times(totals, request_of(at), pods[at]);
    const auto ranked = std::ranges::find_if(compiled.nodes.sites_of_rank, [&](const SiteSet& sites) {
      return sites.intersects(item_types[at].sites);
    });
    if (ranked == compiled.nodes.sites_of_rank.end()) continue;
    problem.demands.push_back({item_types[at].pod_class, item_types[at].sites & *ranked, pods[at]});
    item_type_of.push_back(at);
  }
  const LpSolution lp = solve_relaxation(compiled, problem, /*with_shares=*/true);
  floor = lp.bound;

  prices.assign(totals.size(), 0);
  for (const auto& [demand, site, share] : lp.shares) {
    const auto request = compiled.request(problem.demands[demand].pod_class);
    for (std::size_t dim = 0; dim < totals.size(); ++dim)
      prices[dim] += lp.prices[site][dim] * static_cast<double>(request[dim]) * share;
  }
  // A resource that is left over everywhere costs nothing, but pods that need only it must still count.
  const double least = kLeastShareOfValue * (floor > 0 ? floor : 1);
  for (std::size_t dim = 0; dim < totals.size(); ++dim)
    prices[dim] = std::max(prices[dim], least) / std::max(totals[dim], 1.0);

  values.resize(item_types.size());
  for (Index at = 0; at < item_types.size(); ++at) values[at] = worth(request_of(at), prices);
  for (Index demand = 0; demand < item_type_of.size(); ++demand) {
    double& value = values[item_type_of[demand]];
    value = (0.1 * value) + (0.9 * lp.values[demand]);
  }
}

}  // namespace nodesmith::solver
