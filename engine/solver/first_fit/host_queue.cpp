#include "solver/first_fit/host_queue.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tuple>

namespace nodesmith::solver {

HostQueue::HostQueue(const Cluster& cluster)
    : cluster_(cluster),
      compiled_(cluster.compiled()),
      entries_(compiled_.standing.size()),
      parked_(compiled_.dims()) {
  std::vector<Index> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  // The missing replicas of static pools follow the problem's nodes already.
  const std::vector<Node>& nodes = compiled_.problem->nodes;
  std::ranges::sort(std::span(order).first(nodes.size()), {}, [&](Index at) {
    return std::tuple(!nodes[at].initialized, std::string_view(nodes[at].name), at);
  });
  for (Index rank = 0; rank < order.size(); ++rank) {
    entries_[order[rank]] = {.turn = {0, rank, order[rank]},
                             .ceilings = compiled_.standing[order[rank]].room};
    awake_.insert(entries_[order[rank]].turn);
  }
  for (auto host = static_cast<Index>(order.size()); host < cluster.hosts().size(); ++host) update(host);
}

void HostQueue::wake_for(std::span<const Amount> request) {
  for (std::size_t dim = 0; dim < request.size(); ++dim) {
    for (auto& parked = parked_[dim]; !parked.empty() && parked.top().first >= request[dim]; parked.pop()) {
      awake_.insert(entries_[parked.top().second].turn);
    }
  }
}

void HostQueue::update(Index host) {
  if (host < compiled_.standing.size()) return;
  if (host < entries_.size()) awake_.erase(entries_[host].turn);
  Turn& turn = slot_at(entries_, host).turn;
  // As in a list that is kept sorted: a new node comes last among its equals, and one that grew comes first.
  const int pods = cluster_.hosts()[host].load.pods();
  ++updates_;
  turn = {pods, pods == 1 ? updates_ : -updates_, host};
  awake_.insert(turn);
}

void HostQueue::measure(Index at) {
  const Host& host = cluster_.hosts()[at];
  Entry& entry = entries_[at];
  if (std::exchange(entry.measured_with, host.load.pods()) == host.load.pods()) return;
  std::vector<std::span<const Amount>> largest{compiled_.room(host.offer)};
  Index previous_menu = kNone;
  for (const Index site : host.sites) {
    const Site& place = compiled_.sites[site];
    if (std::exchange(previous_menu, place.menu) == place.menu && place.reservation.empty()) continue;
    for (const Index option : compiled_.menus[place.menu].frontier) {
      const auto room = compiled_.room({site, option});
      if (!fits(host.load.used(), room) || !cluster_.budget().affords({site, option}, host.offer)) continue;
      if (std::ranges::any_of(largest, [&](auto other) { return fits(room, other); })) continue;
      std::erase_if(largest, [&](auto other) { return fits(other, room); });
      largest.push_back(room);
    }
  }
  entry.ceilings.clear();
  for (const auto room : largest) entry.ceilings.insert(entry.ceilings.end(), room.begin(), room.end());
}

bool HostQueue::park_if_short(Index host, std::span<const Amount> request) {
  const std::vector<Amount>& ceilings = entries_[host].ceilings;
  if (ceilings.empty()) return false;
  const auto used = cluster_.hosts()[host].load.used();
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

bool HostQueue::may_hold(Index host, std::span<const Amount> request) const {
  const std::vector<Amount>& ceilings = entries_[host].ceilings;
  const auto used = cluster_.hosts()[host].load.used();
  for (std::size_t first = 0; first < ceilings.size(); first += request.size()) {
    std::size_t dim = 0;
    while (dim < request.size() && request[dim] <= ceilings[first + dim] - used[dim]) ++dim;
    if (dim == request.size()) return true;
  }
  return ceilings.empty();
}

}  // namespace nodesmith::solver
