#include "solver/first_fit/host_queue.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tuple>

namespace nodesmith::solver {

HostQueue::HostQueue(const PlacementState& state)
    : state_(state), entries_(compiled_.nodes.existing.size()), parked_(compiled_.dims()) {
  std::vector<HostIndex> order(entries_.size());
  std::iota(order.begin(), order.end(), HostIndex(0));
  // The missing replicas of static pools follow the problem's nodes already.
  const std::vector<Node>& nodes = compiled_.problem->nodes;
  std::ranges::sort(std::span(order).first(nodes.size()), {}, [&](Index at) {
    return std::tuple(!nodes[at].initialized, std::string_view(nodes[at].name), at);
  });
  for (Index rank = 0; rank < order.size(); ++rank) {
    entries_[order[rank]] = {.position = {0, rank, order[rank]},
                             .ceilings = compiled_.nodes.existing[order[rank]].available};
    awake_.insert(entries_[order[rank]].position);
  }
  for (HostIndex host(order.size()); host < state.hosts().size(); ++host) update(host);
}

void HostQueue::wake_for(AmountSpan request) {
  for (std::size_t dim = 0; dim < request.size(); ++dim) {
    for (auto& parked = parked_[dim]; !parked.empty() && parked.top().first >= request[dim]; parked.pop()) {
      awake_.insert(entries_[parked.top().second].position);
    }
  }
}

void HostQueue::update(HostIndex host) {
  if (host < compiled_.nodes.existing.size()) return;
  if (host < entries_.size()) awake_.erase(entries_[host].position);
  QueuePosition& position = slot_at(entries_, host).position;
  // As in a list that is kept sorted: a new node comes last among its equals, and one that grew comes first.
  const int pods = state_.hosts()[host].load.pods();
  ++updates_;
  position = {pods, pods == 1 ? updates_ : -updates_, host};
  awake_.insert(position);
}

void HostQueue::measure(HostIndex at) {
  const HostState& host = state_.hosts()[at];
  QueuedHost& entry = entries_[at];
  if (std::exchange(entry.measured_with, host.load.pods()) == host.load.pods()) return;
  std::vector<AmountSpan> largest{compiled_.available(host.offer)};
  Index previous_list = kNone;
  for (const SiteIndex site : host.sites) {
    const Site& place = compiled_.site(site);
    if (std::exchange(previous_list, place.offering_list) == place.offering_list && place.reservation.empty())
      continue;
    for (const Index option : compiled_.nodes.offering_lists[place.offering_list].frontier) {
      const auto available = compiled_.available({site, option});
      if (!fits(host.load.used(), available) || !state_.limits().affords({site, option}, host.offer))
        continue;
      if (std::ranges::any_of(largest, [&](auto other) { return fits(available, other); })) continue;
      std::erase_if(largest, [&](auto other) { return fits(other, available); });
      largest.push_back(available);
    }
  }
  entry.ceilings.clear();
  for (const auto available : largest)
    entry.ceilings.insert(entry.ceilings.end(), available.begin(), available.end());
}

bool HostQueue::park_if_short(HostIndex host, AmountSpan request) {
  const std::vector<Amount>& ceilings = entries_[host].ceilings;
  if (ceilings.empty()) return false;
  const auto used = state_.hosts()[host].load.used();
  for (std::size_t dim = 0; dim < request.size(); ++dim) {
    Amount most = 0;
    for (std::size_t at = dim; at < ceilings.size(); at += request.size())
      most = std::max(most, ceilings[at]);
    if (most - used[dim] >= request[dim]) continue;
    parked_[dim].emplace(most - used[dim], host);
    return true;
  }
  return false;
}

bool HostQueue::may_hold(HostIndex host, AmountSpan request) const {
  const std::vector<Amount>& ceilings = entries_[host].ceilings;
  const auto used = state_.hosts()[host].load.used();
  for (std::size_t first = 0; first < ceilings.size(); first += request.size()) {
    std::size_t dim = 0;
    while (dim < request.size() && request[dim] <= ceilings[first + dim] - used[dim]) ++dim;
    if (dim == request.size()) return true;
  }
  return ceilings.empty();
}

}  // namespace nodesmith::solver
