#include "solver/pack/packing_problem.hpp"

#include <algorithm>
#include <numeric>

#include "solver/compile/pareto_front.hpp"
#include "solver/feasibility/device_order.hpp"
#include "solver/lp/lp_relaxation.hpp"
#include "solver/pack/pod_groups.hpp"

namespace nodesmith::solver {

void add_count(ItemCounts& contents, Index item_type, int pods) {
  add_pods(contents, {item_type, pods}, &ItemCount::item_type);
}

void merge_counts(ItemCounts& contents) {
  if (!std::ranges::is_sorted(contents, {}, &ItemCount::item_type))
    std::ranges::sort(contents, {}, &ItemCount::item_type);
  std::size_t kept = 0;
  for (const ItemCount some : contents) {
    if (kept == 0 || contents[kept - 1].item_type != some.item_type) contents[kept++] = {some.item_type, 0};
    contents[kept - 1].pods += some.pods;
  }
  contents.resize(kept);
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
  release_hosts(partial.first_provisional_host);
  describe_items();
  drop_full_nodes();
  part_of_site = link_sites(compiled, item_types);
  appraise(kUsualFullness);
}

// Pods are fixed if a spread compares their host with the others, or if they break a cap: a preference was
// given up there.
std::vector<PackingProblem::Tie> PackingProblem::find_ties() const {
  std::vector<Tie> ties(hosts_.size(), Tie::kLoose);
  IndexedVector<HostIndex, OpenBin> open_bins = starts_;
  for (const auto& [pod_class, host, item_type, pods, group] : steps_) {
    if (host == kNone) continue;
    if (follows_on_node(compiled.profile_of(pod_class))) ties[host] = std::max(ties[host], Tie::kInGroups);
    const bool is_compared = !compiled.pods.classes[pod_class].host_spreads.empty();
    if (is_compared || open_bins[host].allowance(pod_class, pods).pods < pods) ties[host] = Tie::kFixed;
    open_bins[host].add(pod_class, pods);
  }
  return ties;
}

// Gives each pod on a host with groups a step of its own, and returns the members of each group. The first
// group is the pods that cannot leave their hosts, and lists none.
std::vector<std::vector<ClassCount>> PackingProblem::form_groups(const std::vector<Tie>& ties) {
  std::vector<std::vector<ClassCount>> groups(1);
  if (std::ranges::count(ties, Tie::kInGroups) == 0) return groups;
  IndexedVector<HostIndex, std::vector<Index>> steps_on(hosts_.size());
  for (const PlannedStep& step : std::exchange(steps_, {})) {
    if (step.host == kNone || ties[step.host] != Tie::kInGroups) {
      steps_.push_back(step);
      continue;
    }
    for (int pod = 0; pod < step.pods; ++pod) {
      steps_on[step.host].push_back(static_cast<Index>(steps_.size()));
      steps_.push_back({step.pod_class, step.host, kNone, 1});
    }
  }
  std::vector<ClassIndex> pods;
  for (HostIndex host = 0; host < hosts_.size(); ++host) {
    const std::vector<Index>& its_steps = steps_on[host];
    pods.clear();
    for (const Index step : its_steps) pods.push_back(steps_[step].pod_class);
    const std::vector<Index> first = find_pod_groups(compiled, host, hosts_[host].site, pods);
    for (Index at = 0; at < first.size(); ++at) {
      if (first[at] == kNone) steps_[its_steps[at]].group = 0;
      if (first[at] == kNone || first[at] == at) continue;
      Index& group = steps_[its_steps[first[at]]].group;
      if (group == kNone) {
        group = static_cast<Index>(groups.size());
        groups.push_back({{pods[first[at]], 1}});
      }
      steps_[its_steps[at]].group = group;
      add_pods(groups[group], {pods[at], 1}, &ClassCount::pod_class);
    }
  }
  return groups;
}

void PackingProblem::release_hosts(HostIndex first_provisional) {
  for (HostIndex at = 0; at < hosts_.size(); ++at) {
    starts_.emplace_back(
        compiled, bin_rules,
        hosts_[at].is_new() ? HostLoad(compiled) : HostLoad(compiled, compiled.nodes.existing[at]));
  }
  const std::vector<Tie> ties = find_ties();
  const std::vector<std::vector<ClassCount>> groups = form_groups(ties);
  for (HostIndex at = 0; at < hosts_.size(); ++at) {
    const bool stays = ties[at] == Tie::kFixed || !hosts_[at].is_new();
    first_bins.push_back({.offer = hosts_[at].offer, .host = stays ? at : kNone});
  }
  const auto first_released = static_cast<Index>(item_types.size());
  Interner<std::tuple<ClassIndex, SiteSet, std::vector<ClassCount>>> released;
  const auto release = [&](ClassIndex pod_class, const std::vector<ClassCount>& group, HostIndex host,
                           int count) {
    const auto sites_for = [&](ClassIndex member) {
      const auto has_host = [&](const SiteSet& cell) { return cell.has(hosts_[host].site); };
      return *std::ranges::find_if(compiled.cells_of(member), has_host) & compiled.sites_of(member);
    };
    SiteSet sites = sites_for(pod_class);
    for (const ClassCount& member : group) sites &= sites_for(member.pod_class);
    const Index item_type = first_released + released.intern({pod_class, sites, group});
    if (item_type == item_types.size()) {
      item_types.push_back({pod_class, std::move(sites), group});
      unpacked.push_back({item_type, 0});
    }
    if (host >= first_provisional) {
      unpacked[item_type].pods += count;
    } else {
      add_count(first_bins[host].contents, item_type, count);
    }
    return item_type;
  };
  item_type_of_group_.assign(groups.size(), kNone);
  for (PlannedStep& step : steps_) {
    if (step.host == kNone) continue;
    if (ties[step.host] == Tie::kFixed || step.group == 0) {
      starts_[step.host].add(step.pod_class, step.pods);
      continue;
    }
    const HostIndex host = std::exchange(step.host, kNone);
    if (step.group == kNone) {
      step.item_type = release(step.pod_class, {}, host, step.pods);
    } else if (Index& item_type = item_type_of_group_[step.group]; item_type == kNone) {
      item_type = release(step.pod_class, groups[step.group], host, 1);
    }
  }
  std::erase_if(unpacked, [](const ItemCount& some) { return some.pods == 0; });
  std::erase_if(first_bins, [](const Bin& bin) { return !bin.stays() && bin.contents.empty(); });
}

void PackingProblem::describe_items() {
  requests_.reserve(item_types.size() * compiled.dims());
  facts_.reserve(item_types.size());
  for (Index at = 0; at < item_types.size(); ++at) {
    ItemType& item = item_types[at];
    const PodClass& pod_class = compiled.pods.classes[item.pod_class];
    if (item.group.empty()) {
      facts_.push_back({&bin_rules[pod_class.profile], pod_class.bulk});
      std::ranges::copy(compiled.request(item.pod_class), std::back_inserter(requests_));
      if (compiled.pods.share_special_sites) sites_to_buy_.push_back(item.sites - pod_class.unneeded);
      continue;
    }
    BinRules& rules = group_rules_.emplace_back();
    facts_.push_back({&rules});
    for (const auto& [member, pods] : item.group) {
      const BinRules& own = bin_rules[compiled.pods.classes[member].profile];
      std::ranges::copy(own.caps, std::back_inserter(rules.caps));
      std::ranges::copy(own.seen_in, std::back_inserter(rules.seen_in));
      facts_.back().bulk += compiled.pods.classes[member].bulk * pods;
    }
    const HostLoad load = load_of(at);
    std::ranges::copy(load.used(), std::back_inserter(requests_));
    item.sites = item.sites.where([&](SiteIndex site) {
      return !compiled.nodes.launch_sites.has(site) || !compiled.site(site).existing.empty() ||
             fits(load.used(), compiled.offerings_at(site).most_available);
    });
    if (compiled.pods.share_special_sites)
      sites_to_buy_.push_back(
          item.sites.where([&](SiteIndex site) { return !load.is_unneeded(compiled, site); }));
  }
  for (const auto& [item_type, pods] : unpacked) facts_[item_type].count += pods;
  for (const Bin& bin : first_bins) {
    for (const auto& [item_type, pods] : bin.contents) facts_[item_type].count += pods;
  }
}

// The searches would go on drawing them as partners.
void PackingProblem::drop_full_nodes() {
  if (compiled.nodes.existing.empty()) return;
  SmallestRequests smallest;
  for (Index at = 0; at < item_types.size(); ++at) smallest.add(request_of(at));
  std::erase_if(first_bins, [&](const Bin& bin) {
    return !bin.offer.exists() && hosts_[bin.host].load.pods() == 0 &&
           !smallest.has_one_as_good_as(available_in(bin));
  });
}

HostLoad PackingProblem::load_of(Index item_type) const {
  OpenBin alone = start_of({});
  alone.add(item_types[item_type], 1);
  return alone.load();
}

int PackingProblem::how_many_fit(const OpenBin& bin, Index item_type, AmountSpan available,
                                 int wanted) const {
  const ItemType& item = item_types[item_type];
  if (item.group.empty()) return bin.load().how_many_fit(compiled, item.pod_class, available, wanted);
  const AmountSpan request = request_of(item_type);
  for (std::size_t dim = 0; dim < request.size(); ++dim) {
    if (request[dim] > 0)
      wanted = static_cast<int>(
          std::clamp<Amount>((available[dim] - bin.load().used()[dim]) / request[dim], 0, wanted));
  }
  return wanted;
}

OpenBin PackingProblem::start_of(const Bin& bin) const {
  return bin.stays() ? starts_[bin.host] : OpenBin(compiled, bin_rules, HostLoad(compiled));
}

OpenBin PackingProblem::open(const Bin& bin) const {
  OpenBin open_bin = start_of(bin);
  for (const auto& [item_type, pods] : bin.contents) open_bin.add(item_types[item_type], pods);
  return open_bin;
}

void PackingProblem::measure_free_space(const Bin& bin, std::span<Amount> free) const {
  std::ranges::copy(available_in(bin), free.begin());
  for (std::size_t dim = 0; dim < free.size(); ++dim) {
    if (bin.stays()) free[dim] -= starts_[bin.host].load().used()[dim];
    for (const auto& [item_type, pods] : bin.contents) free[dim] -= request_of(item_type)[dim] * pods;
  }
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

  // Returns where the next items of the type go, and how many of `most`. None are left of those not packed.
  const auto take = [&](Index item_type, int most) -> std::pair<HostIndex, int> {
    if (item_type == kNone || next[item_type] == end[item_type]) return {kNone, 0};
    auto& [place, left] = places[next[item_type]];
    const int taken = std::min(most, left);
    left -= taken;
    if (left == 0) ++next[item_type];
    return {place, taken};
  };
  std::vector<HostIndex> host_of_group;
  host_of_group.reserve(item_type_of_group_.size());
  for (const Index item_type : item_type_of_group_) host_of_group.push_back(take(item_type, 1).first);
  proposal.steps.reserve(steps_.size() + places.size());
  for (auto [pod_class, host, item_type, pods, group] : steps_) {
    if (item_type == kNone) {
      const HostIndex place = host != kNone ? new_host[host] : host_of_group[group];
      if (place != kNone) proposal.steps.push_back({pod_class, place, pods});
    }
    while (item_type != kNone && pods > 0) {
      const auto [place, taken] = take(item_type, pods);
      if (taken == 0) break;
      proposal.steps.push_back({pod_class, place, taken});
      pods -= taken;
    }
  }
  order_for_devices(compiled, proposal);
  return proposal;
}

void PackingProblem::appraise(double fullness) {
  small_type_fullness = fullness;
  LpRelaxation problem{.node_cost = compiled.options.node_cost, .small_type_fullness = fullness};
  totals.assign(compiled.dims(), 0);
  problem.demands.reserve(item_types.size());
  std::vector<Index> item_type_of;
  for (Index at = 0; at < item_types.size(); ++at) {
    add_times(totals, request_of(at), facts_[at].count);
    const auto ranked = std::ranges::find_if(compiled.nodes.sites_of_rank, [&](const SiteSet& sites) {
      return sites.intersects(item_types[at].sites);
    });
    if (ranked == compiled.nodes.sites_of_rank.end()) continue;
    problem.demands.push_back(demand_of(at, item_types[at].sites & *ranked, facts_[at].count));
    item_type_of.push_back(at);
  }
  const LpSolution lp = solve_relaxation(compiled, problem, /*with_shares=*/true);
  floor = lp.bound;
  has_misleading_types = lp.is_trimmed;

  prices.assign(totals.size(), 0);
  for (const auto& [demand, site, share] : lp.shares) {
    const AmountSpan request = problem.demands[demand].request;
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
