#include "solver/feasibility/hostname_counts.hpp"

#include <algorithm>

namespace nodesmith::solver {

void HostCounts::count_in(Index spread, SiteIndex site, const HostLoad& load, int times) {
  const auto [counter, eligible] = compiled_->topology.host_spreads[spread];
  if (!compiled_->topology.eligible_sets[eligible].has(site)) return;
  std::size_t pods = load.count(counter);
  if (compiled_->nodes.launch_sites.has(site))
    pods += std::ranges::count(compiled_->site(site).daemon_counts, counter);
  auto& [nodes, nodes_with] = spreads_[spread];
  if (nodes_with.size() <= pods) nodes_with.resize(pods + 1);
  nodes += times;
  nodes_with[pods] += times;
}

void HostCounts::count(SiteIndex site, const HostLoad& load, int times) {
  for (Index spread = 0; spread < spreads_.size(); ++spread) count_in(spread, site, load, times);
}

void HostCounts::count_for(ClassIndex pod_class, SiteIndex site, const HostLoad& load, int times) {
  if (spreads_.empty()) return;
  for (const CounterIndex counter : compiled_->profile_of(pod_class).node_counts) {
    for (const Index spread : compiled_->topology.host_spreads_of[counter])
      count_in(spread, site, load, times);
  }
}

int HostCounts::least(Index spread, int min_domains) const {
  const auto& [nodes, nodes_with] = spreads_[spread];
  if (nodes < std::max(min_domains, 1)) return 0;
  return static_cast<int>(std::ranges::find_if(nodes_with, [](int some) { return some > 0; }) -
                          nodes_with.begin());
}

}  // namespace nodesmith::solver
