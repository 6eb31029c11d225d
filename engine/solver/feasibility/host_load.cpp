#include "solver/feasibility/host_load.hpp"

#include "solver/compile/min_values.hpp"

namespace nodesmith::solver {

HostLoad::HostLoad(const Compiled& compiled)
    : used_(compiled.dims()), sites_(compiled.nodes.launch_sites), waived_(compiled.no_sites()) {
  if (compiled.pods.share_special_sites) unneeded_ = compiled.nodes.special_sites;
}

HostLoad::HostLoad(const Compiled& compiled, const ExistingNode& node) : HostLoad(compiled) {
  for (const CounterIndex counter : node.counts) count_in(counter, 1);
  cards_ = node.cards;
}

int HostLoad::how_many_fit(const Compiled& compiled, ClassIndex pod_class, AmountSpan available,
                           int wanted) const {
  const auto request = compiled.request(pod_class);
  const std::vector<SharedClaim>& shared = compiled.profile_of(pod_class).shared_claims;
  for (std::size_t dim = 0; dim < request.size(); ++dim) {
    Amount left = available[dim] - used_[dim];
    for (const SharedClaim& claim : shared)
      left -= claim.resource == dim && count(claim.counter) == 0 ? claim.amount : 0;
    if (left < request[dim]) return 0;
    if (wanted > 1 && request[dim] > 0)
      wanted = static_cast<int>(std::min<Amount>(wanted, left / request[dim]));
  }
  if (const Amount share = compiled.gpu_share(pod_class); share > 0) {
    const Amount spare_cards = available[compiled.gpu_dim] - used_[compiled.gpu_dim];
    return static_cast<int>(std::min<Amount>(wanted, cards_.room_for(share, spare_cards)));
  }
  return wanted;
}

int HostLoad::how_many_allocate(const Compiled& compiled, ClassIndex pod_class, SiteIndex site,
                                int wanted) const {
  const Index demand = compiled.profile_of(pod_class).demand;
  // A new node may yet move to one of the pod's sites.
  if (demand == kNone || !compiled.sites_of(pod_class).has(site)) return wanted;
  return compiled.devices->how_many_allocate(compiled.site(site).device_state, demands_, demand, wanted);
}

bool HostLoad::meets_min_values(const Compiled& compiled, SiteIndex site) const {
  if (!compiled.has_min_values(site) || waived_.has(site)) return true;
  // At an unneeded site, the pod that the node is for is yet to come.
  return solver::meets_min_values(compiled, compiled.site(site).pool,
                                  is_unneeded(compiled, site) ? sites_ : sites_to_buy(compiled), used_);
}

void HostLoad::add(const Compiled& compiled, ClassIndex pod_class, int pods, Card card) {
  sites_ &= compiled.sites_of(pod_class);
  waived_ |= compiled.pods.classes[pod_class].waives;
  if (compiled.pods.share_special_sites) unneeded_ &= compiled.pods.classes[pod_class].unneeded;
  change(compiled, pod_class, pods, card);
}

void HostLoad::change(const Compiled& compiled, ClassIndex pod_class, int pods, Card card) {
  const Profile& profile = compiled.profile_of(pod_class);
  const auto request = compiled.request(pod_class);
  for (std::size_t dim = 0; dim < request.size(); ++dim) used_[dim] += request[dim] * pods;
  for (const SharedClaim& claim : profile.shared_claims) {
    const int before = count(claim.counter);
    used_[claim.resource] += (before + pods > 0 ? claim.amount : 0) - (before > 0 ? claim.amount : 0);
  }
  if (profile.demand != kNone && compiled.devices->order_matters()) {
    demands_.insert(demands_.end(), std::max(pods, 0), profile.demand);
    for (int left = -pods; left > 0; --left) {
      const auto last = std::ranges::find(demands_.rbegin(), demands_.rend(), profile.demand);
      if (last != demands_.rend()) demands_.erase(std::next(last).base());
    }
  }
  for (const CounterIndex counter : profile.node_counts) count_in(counter, pods);
  if (const Amount share = compiled.gpu_share(pod_class); share > 0) {
    for (int left = pods; left > 0; --left) used_[compiled.gpu_dim] += cards_.add(share, card) ? 1 : 0;
    for (int left = -pods; left > 0; --left) used_[compiled.gpu_dim] -= cards_.remove(share) ? 1 : 0;
  }
  pods_ += pods;
}

}  // namespace nodesmith::solver
