#include "controller/policy/eviction_costs.hpp"

#include <algorithm>

#include "manifests/objects/disruption.hpp"
#include "model/cost_share.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr double kWeightOfLoneReplica = 2;
constexpr double kWeightOfVolume = 2;
// The next scale-down would take such a pod for nothing.
constexpr double kWeightOfNextVictim = 2;
// Each such time that a pod takes to start adds one to its weight.
constexpr Duration kSlowStart = 2min;
constexpr Duration kLongestCountedStart = 10min;
// A pod that seems to have taken longer has more likely failed a probe since.
constexpr Duration kLongestCredibleStart = 30min;
// For about so long, a node is paid for while its replacement starts and its pods leave.
constexpr Duration kOverlap = 2min;

struct WorkloadStarts {
  int replicas = 0;
  // The least of any replica, since one that has failed a probe seems to have started late.
  std::optional<Duration> start_up;
};

// By pool: the hourly price of what its average pod requests. Idle room is left out, or else waste would make
// its own removal seem dear.
std::vector<double> mean_pod_prices(const ClusterView& view) {
  const Problem& problem = view.snapshot.problem;
  std::vector<double> prices(problem.pools.size());
  std::vector<double> pods(prices.size());
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Node& node = problem.nodes[at];
    const Index pool = view.blockers.pool_of(at);
    if (pool == kNone || !node.price) continue;
    for (const PodIndex pod : view.blockers.pods_of(at)) {
      prices[pool] += *node.price * cost_share(problem.shape_of(pod), node.allocatable);
      ++pods[pool];
    }
  }
  for (std::size_t pool = 0; pool < prices.size(); ++pool) prices[pool] /= std::max(1.0, pods[pool]);
  return prices;
}

}  // namespace

std::vector<double> eviction_weights(const Snapshot& snapshot) {
  const Problem& problem = snapshot.problem;
  std::vector<WorkloadStarts> workloads(problem.workloads.size());
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    const Index at = problem.shape_of(pod).workload;
    if (at == kNone || !snapshot.pods[pod] || problem.pods[pod].terminating) continue;
    WorkloadStarts& workload = workloads[at];
    ++workload.replicas;
    if (const auto& time = snapshot.pods[pod]->start_up; time && *time <= kLongestCredibleStart)
      workload.start_up = std::min(*time, workload.start_up.value_or(*time));
  }
  std::vector<double> weights(problem.pods.size());
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    if (problem.pods[pod].buffer) continue;
    const PodShape& shape = problem.shape_of(pod);
    const WorkloadStarts workload = shape.workload == kNone ? WorkloadStarts() : workloads[shape.workload];
    const Duration start_up = std::min(workload.start_up.value_or(0s), kLongestCountedStart);
    weights[pod] = std::max(0.0, eviction_cost(problem.terms_of(pod), shape.priority)) *
                   (workload.replicas <= 1 ? kWeightOfLoneReplica : 1) *
                   (shape.volumes.empty() ? 1 : kWeightOfVolume) *
                   (1 + (in_seconds(start_up) / in_seconds(kSlowStart)));
  }
  return weights;
}

std::vector<double> disruption_costs(const ClusterView& view, Duration eviction_cost,
                                     const Forecast& forecast) {
  const Problem& problem = view.snapshot.problem;
  const std::vector<double> weights = eviction_weights(view.snapshot);
  const std::vector<double> pod_prices = mean_pod_prices(view);
  // While the load grows, new pods would soon have filled the room that a move takes.
  const Duration horizon = forecast.trend > 0 ? forecast.horizon / 2 : forecast.horizon;
  const auto is_about_to_go = [&](PodIndex pod) {
    const PodPtr& record = view.snapshot.pods[pod];
    return forecast.trend < 0 && record && record->meta.annotations.contains(kOurDeletionCost);
  };
  std::vector<double> costs(problem.nodes.size());
  for (NodeIndex node = 0; node < costs.size(); ++node) {
    const Index pool = view.blockers.pool_of(node);
    if (pool == kNone || view.blockers.consolidation_reason(node) == DisruptionReason::kEmpty) continue;
    double evictions = 0;
    for (const PodIndex pod : view.blockers.pods_of(node))
      evictions += weights[pod] * (is_about_to_go(pod) ? kWeightOfNextVictim : 1);
    costs[node] = ((evictions * pod_prices[pool] * in_seconds(eviction_cost)) +
                   (problem.nodes[node].price.value_or(0) * in_seconds(kOverlap))) /
                  in_seconds(horizon);
  }
  return costs;
}

}  // namespace nodesmith::controller
