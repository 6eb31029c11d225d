#include "solver/feasibility/host_load.hpp"

#include "solver/compile/min_values.hpp"

namespace nodesmith::solver {

Load::Load(const Compiled& compiled)
    : used_(compiled.dims()), sites_(compiled.launch_sites), waived_(compiled.no_sites()) {
  if (compiled.shares_special_sites) unneeded_ = compiled.special_sites;
}

Load::Load(const Compiled& compiled, const StandingNode& node) : Load(compiled) {
  for (const Index tally : node.counts) count_in(tally, 1);
}

int Load::room_for(const Compiled& compiled, Index pod_class, std::span<const Amount> room,
                   int wanted) const {
  const auto request = compiled.request(pod_class);
  const std::vector<SharedVolume>& claims = compiled.profile_of(pod_class).shared_volumes;
  for (std::size_t dim = 0; dim < request.size(); ++dim) {
    Amount left = room[dim] - used_[dim];
    for (const SharedVolume& claim : claims) left -= claim.resource == dim && count(claim.tally) == 0 ? 1 : 0;
    if (left < request[dim]) return 0;
    if (wanted > 1 && request[dim] > 0)
      wanted = static_cast<int>(std::min<Amount>(wanted, left / request[dim]));
  }
  return wanted;
}

bool Load::meets_min_values(const Compiled& compiled, Index site) const {
  const Index pool = compiled.sites[site].pool;
  if (compiled.min_values[pool].empty() || waived_.has(site)) return true;
  // At an unneeded site, the pod that the node is for is yet to come.
  return solver::meets_min_values(compiled, pool,
                                  is_unneeded(compiled, site) ? sites_ : sites_to_buy(compiled), used_);
}

void Load::add(const Compiled& compiled, Index pod_class, int pods) {
  sites_ &= compiled.classes[pod_class].sites;
  waived_ |= compiled.classes[pod_class].waives;
  if (compiled.shares_special_sites) unneeded_ &= compiled.classes[pod_class].unneeded;
  change(compiled, pod_class, pods);
}

void Load::count_in(Index tally, int pods) {
  const auto at = std::ranges::find(counts_, tally, &Count::tally);
  if (at == counts_.end()) {
    counts_.push_back({tally, pods});
  } else {
    at->pods += pods;
  }
}

void Load::change(const Compiled& compiled, Index pod_class, int pods) {
  const Profile& profile = compiled.profile_of(pod_class);
  const auto request = compiled.request(pod_class);
  for (std::size_t dim = 0; dim < request.size(); ++dim) used_[dim] += request[dim] * pods;
  for (const SharedVolume& claim : profile.shared_volumes) {
    const int before = count(claim.tally);
    used_[claim.resource] += (before + pods > 0 ? 1 : 0) - (before > 0 ? 1 : 0);
  }
  for (const Index tally : profile.node_counts) count_in(tally, pods);
  pods_ += pods;
}

}  // namespace nodesmith::solver
