#include "report/node_usage.hpp"

#include <algorithm>

namespace nodesmith {

const InstanceType& type_of(const Problem& problem, const Launch& launch) {
  return problem.pools[launch.pool].catalog->types[launch.instance_type];
}

std::size_t count_real(const Problem& problem, std::span<const PodIndex> pods) {
  return std::ranges::count_if(pods, [&](PodIndex pod) { return !problem.pods[pod].buffer; });
}

std::vector<const Daemon*> daemons_on(const Problem& problem, const NewNode& node) {
  Labels labels = node.launch->labels;
  labels[label::kHostname] = node.name;
  std::vector<const Daemon*> daemons;
  for (const Daemon& daemon : problem.daemons) {
    if (daemon.runs_on(labels, problem.pools[node.launch->pool].taints, node.name))
      daemons.push_back(&daemon);
  }
  return daemons;
}

Resources NodeUsage::requested(const NewNode& node) {
  const auto [daemons, is_new] = daemons_.try_emplace(node.launch.get());
  if (is_new) {
    for (const Daemon* daemon : daemons_on(problem_, node)) add_to(daemons->second, daemon->shape.requests);
  }
  Resources total = daemons->second;
  for (auto run = node.pods.begin(); run != node.pods.end();) {
    const ShapeIndex shape = problem_.pods[*run].shape;
    const auto next =
        std::find_if(run, node.pods.end(), [&](PodIndex pod) { return problem_.pods[pod].shape != shape; });
    const PodShape& pod = problem_.shapes[shape];
    add_to(total, pod.successor_requests.empty() ? pod.requests : pod.successor_requests, next - run);
    run = next;
  }
  return total;
}

}  // namespace nodesmith
