#include "disruption/daemons.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nodesmith::disruption {
namespace {

bool fits_after_preemption(const Problem& problem, const Node& node, const std::vector<PodIndex>& pods,
                           const PodShape& daemon) {
  Resources used = daemon.requests;
  for (const PodIndex pod : pods) {
    const PodShape& shape = problem.shape_of(pod);
    if (!daemon.may_preempt || shape.priority >= daemon.priority) add_to(used, shape.requests);
  }
  return std::ranges::all_of(daemon.requests, [&](const auto& request) {
    return used.get(request.first) <= node.allocatable.get(request.first);
  });
}

}  // namespace

std::vector<UnschedulableDaemon> unschedulable_daemons(const Problem& problem) {
  std::vector<std::vector<PodIndex>> pods_of(problem.nodes.size());
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    if (!pod.is_pending() && !pod.terminating && !pod.buffer) pods_of[pod.node].push_back(at);
  }
  std::vector<UnschedulableDaemon> found;
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Node& node = problem.nodes[at];
    if (node.pool.empty() || !node.initialized || node.deleting) continue;
    for (Index which = 0; which < problem.daemons.size(); ++which) {
      const Daemon& daemon = problem.daemons[which];
      const auto is_its_pod = [&](PodIndex pod) {
        return problem.pods[pod].daemon && problem.shape_of(pod).workload == daemon.shape.workload;
      };
      const bool is_pending =
          !node.pending_daemons.empty() &&
          std::ranges::count(node.pending_daemons, concat(daemon.shape.namespace_name, '/', daemon.name)) > 0;
      if (std::ranges::none_of(pods_of[at], is_its_pod) &&
          daemon.runs_on(node.labels, node.taints, node.name) &&
          !fits_after_preemption(problem, node, pods_of[at], daemon.shape))
        found.push_back({at, which, is_pending});
    }
  }
  return found;
}

std::vector<NodeIndex> nodes_too_full_for_daemons(const Problem& problem) {
  std::vector<NodeIndex> nodes;
  if (std::ranges::all_of(problem.nodes, [](const Node& node) { return node.pending_daemons.empty(); }))
    return nodes;
  for (const auto& [node, daemon, is_pending] : unschedulable_daemons(problem)) {
    if (is_pending && (nodes.empty() || nodes.back() != node)) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace nodesmith::disruption
