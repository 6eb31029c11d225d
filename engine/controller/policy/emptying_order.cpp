#include "controller/policy/emptying_order.hpp"

#include <algorithm>
#include <cmath>

#include "controller/policy/eviction_costs.hpp"
#include "manifests/assembly/nodes.hpp"
#include "model/cost_share.hpp"

namespace nodesmith::controller {
namespace {

// The chosen nodes hold at most this much of the load: what a day's decline takes in about four hours.
constexpr double kChosenShare = 0.35;
// A node stays chosen unless others are this much better, or none would be emptied to the end.
constexpr double kAdvantageOfChosen = 3;
// How much a node's pods and its load count against its price. Both were tuned on simulated days.
constexpr double kPowerOfEvictions = 1.4;
constexpr double kPowerOfLoad = 0.3;

}  // namespace

EmptyingOrder emptying_order_of(const ClusterView& view, std::vector<NodeIndex> nodes) {
  const Problem& problem = view.snapshot.problem;
  const std::vector<double> weights = eviction_weights(view.snapshot);
  std::vector<double> merits(problem.nodes.size());
  std::vector<double> loads(merits.size());
  double left = 0;
  for (const NodeIndex node : nodes) {
    double evictions = 0;
    for (const PodIndex pod : view.blockers.pods_of(node)) {
      evictions += weights[pod];
      loads[node] += Size::of(problem.shape_of(pod)).weight();
    }
    left += kChosenShare * loads[node];
    // Of two nodes that save as much for each pod, the one with less on it is empty sooner.
    merits[node] = problem.nodes[node].price.value_or(0) / std::pow(evictions + 0.5, kPowerOfEvictions) /
                   std::pow(loads[node] + 0.1, kPowerOfLoad);
    if (view.snapshot.hosts[node].has_taint(kEmptyingTaint)) merits[node] *= kAdvantageOfChosen;
  }
  std::ranges::stable_sort(nodes, std::greater(), [&](NodeIndex node) { return merits[node]; });
  EmptyingOrder order;
  for (const NodeIndex node : nodes) {
    order.nodes.push_back(problem.nodes[node].name);
    left -= loads[node];
    order.chosen += left > 0 ? 1 : 0;
  }
  return order;
}

}  // namespace nodesmith::controller
