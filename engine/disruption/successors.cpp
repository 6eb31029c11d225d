#include "disruption/successors.hpp"

#include <map>
#include <utility>

#include "disruption/gpus.hpp"

namespace nodesmith::disruption {

std::vector<ShapeIndex> add_successor_shapes(Problem& problem, bool keep_gpu_memory) {
  std::vector<bool> minds_gpu;
  minds_gpu.reserve(problem.shapes.size());
  for (const PodShape& shape : problem.shapes) minds_gpu.push_back(keep_gpu_memory && uses_gpu(shape));
  const Gpu none;
  std::map<NodeIndex, Gpu> gpus;                              // By node.
  std::map<std::pair<ShapeIndex, Labels>, ShapeIndex> added;  // By shape and GPU.
  std::vector<ShapeIndex> successors;
  successors.reserve(problem.pods.size());
  for (const Pod& pod : problem.pods) {
    ShapeIndex& successor = successors.emplace_back(pod.shape);
    if (pod.is_pending() || pod.daemon || pod.terminating) continue;
    if (minds_gpu[pod.shape] && !gpus.contains(pod.node))
      gpus[pod.node] = gpu_of(problem, problem.nodes[pod.node]);
    const Gpu& gpu = minds_gpu[pod.shape] ? gpus[pod.node] : none;
    if (!gpu.is_known() && problem.shapes[pod.shape].successor_requests.empty()) continue;
    const auto [at, is_new] = added.try_emplace({pod.shape, gpu.labels}, problem.shapes.next_index());
    successor = at->second;
    if (!is_new) continue;
    PodShape shape = problem.shapes[pod.shape];
    if (!shape.successor_requests.empty()) shape.requests = std::exchange(shape.successor_requests, {});
    // A volume rules out nodes without changing the domains of a spread, as a node affinity would.
    if (gpu.is_known()) shape.volumes.push_back({.reachable_from = gpu_destinations(problem, shape, gpu)});
    problem.shapes.push_back(std::move(shape));
  }
  return successors;
}

}  // namespace nodesmith::disruption
