#include "disruption/draining.hpp"

#include <algorithm>
#include <vector>

#include "disruption/blockers.hpp"
#include "disruption/successors.hpp"
#include "model/applying.hpp"
#include "solver/solve.hpp"

namespace nodesmith::disruption {

std::map<NodeIndex, NodeIndex> reserve_for_draining_nodes(Problem& problem, const Options& options) {
  std::map<NodeIndex, NodeIndex> awaited;
  if (std::ranges::none_of(problem.nodes, &Node::deleting)) return awaited;
  Problem drained = problem;
  const std::vector<PodIndex> origins =
      keep_pods(drained, [&](PodIndex pod) { return !drained.pods[pod].is_pending(); });
  const Blockers blockers(drained, options);
  const std::vector<ShapeIndex> successors = add_successor_shapes(drained, /*keep_gpu_memory=*/false);
  for (NodeIndex node = 0; node < drained.nodes.size(); ++node) {
    if (!drained.nodes[node].deleting) continue;
    for (const PodIndex pod : blockers.pods_of(node)) {
      drained.pods[pod].node = kNone;
      drained.pods[pod].shape = successors[pod];
    }
  }
  SolveOptions as_scheduled = options.solve;
  as_scheduled.time_limit_seconds.reset();
  as_scheduled.keep_apart = false;
  const Plan plan = solve(drained, as_scheduled, options.shortcuts);
  std::map<ShapeIndex, ShapeIndex> shapes;
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    for (const PodIndex pod : use.pods) {
      const auto [shape, is_new] = shapes.try_emplace(drained.pods[pod].shape, problem.shapes.next_index());
      const PodShape& real = drained.shape_of(pod);
      if (is_new)
        problem.shapes.push_back(
            {.namespace_name = "", .requests = real.requests, .host_ports = real.host_ports});
      problem.pods.push_back({.shape = shape->second, .node = use.node, .terminating = true});
      awaited.try_emplace(use.node, problem.pods[origins[pod]].node);
    }
  }
  return awaited;
}

}  // namespace nodesmith::disruption
