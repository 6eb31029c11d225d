#include "solver/feasibility/device_order.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace nodesmith::solver {
namespace {

constexpr int kMostOrders = 120;
constexpr int kMostCopiesToCount = 256;

using PodsByDemand = std::vector<std::pair<Index, int>>;

int pods_served(const CompiledDevices& devices, Index state, const PodsByDemand& order) {
  std::vector<Index> served;
  for (const auto& [demand, pods] : order)
    served.insert(served.end(), devices.how_many_allocate(state, served, demand, pods), demand);
  return static_cast<int>(served.size());
}

// It starts from the order in which the demands of which the node holds fewest come first.
PodsByDemand best_order(const CompiledDevices& devices, Index state, PodsByDemand wanted) {
  std::ranges::stable_sort(wanted, {}, [&](const std::pair<Index, int>& some) {
    return devices.how_many_allocate(state, {}, some.first, kMostCopiesToCount);
  });
  int all = 0;
  for (const auto& [demand, pods] : wanted) all += pods;
  std::vector<Index> positions(wanted.size());
  std::iota(positions.begin(), positions.end(), 0);
  PodsByDemand best = wanted;
  int most = 0;
  for (int tries = 0; tries < kMostOrders && most < all; ++tries) {
    PodsByDemand order(wanted.size());
    std::ranges::transform(positions, order.begin(), [&](Index at) { return wanted[at]; });
    if (const int served = pods_served(devices, state, order); served > most)
      std::tie(most, best) = std::pair(served, std::move(order));
    if (!std::ranges::next_permutation(positions).found) break;
  }
  return best;
}

}  // namespace

void order_for_devices(const Compiled& compiled, ProposedPlan& proposal) {
  if (!compiled.devices || !compiled.devices->order_matters()) return;
  const auto demand_of = [&](const PlacementStep& step) {
    return compiled.profile_of(step.pod_class).demand;
  };
  const std::size_t existing = compiled.nodes.existing.size();
  std::map<HostIndex, std::vector<std::size_t>> positions_by_host;
  for (std::size_t at = 0; at < proposal.steps.size(); ++at) {
    if (demand_of(proposal.steps[at]) != kNone) positions_by_host[proposal.steps[at].host].push_back(at);
  }
  std::map<std::pair<Index, PodsByDemand>, PodsByDemand> known_orders;
  for (const auto& [host, positions] : positions_by_host) {
    const SiteIndex site =
        host < existing ? compiled.nodes.existing[host].site : proposal.launches[host - existing].offer.site;
    const Index state = compiled.site(site).device_state;
    if (state == kNone) continue;
    std::vector<PlacementStep> steps;
    PodsByDemand as_proposed;
    std::map<Index, int> pods_by_demand;
    int pods = 0;
    for (const std::size_t at : positions) {
      const PlacementStep& step = steps.emplace_back(proposal.steps[at]);
      as_proposed.emplace_back(demand_of(step), step.pods);
      pods_by_demand[demand_of(step)] += step.pods;
      pods += step.pods;
    }
    // The order that was proposed also keeps the rules between pods.
    if (pods_served(*compiled.devices, state, as_proposed) == pods) continue;
    const auto [known, is_new] =
        known_orders.try_emplace({state, {pods_by_demand.begin(), pods_by_demand.end()}});
    if (is_new) known->second = best_order(*compiled.devices, state, known->first.second);
    const PodsByDemand& order = known->second;
    std::ranges::stable_sort(steps, {}, [&](const PlacementStep& step) {
      return std::ranges::find(order, demand_of(step), &PodsByDemand::value_type::first);
    });
    for (std::size_t at = 0; at < steps.size(); ++at) proposal.steps[positions[at]] = steps[at];
  }
}

}  // namespace nodesmith::solver
