#include "model/static_pods.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace nodesmith {
namespace {

// The kubelet names a mirror pod `<name in its file>-<node>`.
std::string name_in_file(const Pod& pod, const Node& node) {
  const std::string suffix = "-" + node.name;
  return pod.name.ends_with(suffix) ? pod.name.substr(0, pod.name.size() - suffix.size()) : pod.name;
}

bool is_running(const Node& node) { return node.initialized && node.ready && !node.deleting; }

void add_daemon(Problem& problem, const std::string& pool, const std::string& name,
                const std::vector<PodIndex>& mirrors) {
  const PodShape& sample = problem.shape_of(mirrors.front());
  // Its kubelet runs it whatever the taints.
  Daemon daemon{name + "-" + pool,
                PodShape{.namespace_name = sample.namespace_name,
                         .labels = sample.labels,
                         .workload = static_cast<Index>(problem.workloads.size()),
                         .priority = sample.priority,
                         .node_selector = Requirements::equal_to({{std::string(label::kNodePool), pool}}),
                         .tolerations = {Toleration{.test = Toleration::Match::kExists}},
                         .host_ports = sample.host_ports}};
  problem.workloads.push_back({"DaemonSet", daemon.shape.namespace_name, daemon.name});
  std::map<ShapeIndex, ShapeIndex> new_shapes;
  for (const PodIndex at : mirrors) {
    Pod& pod = problem.pods[at];
    const auto [entry, is_new] = new_shapes.try_emplace(pod.shape, problem.shapes.next_index());
    if (is_new) {
      PodShape shape = problem.shapes[pod.shape];
      shape.workload = daemon.shape.workload;
      for (const auto& [resource, amount] : shape.requests)
        daemon.shape.requests[resource] = std::max(amount, daemon.shape.requests.get(resource));
      problem.shapes.push_back(std::move(shape));
    }
    pod.shape = entry->second;
    pod.daemon = true;
  }
  problem.daemons.push_back(std::move(daemon));
}

}  // namespace

void add_static_pod_daemons(Problem& problem) {
  // By pool, namespace and name.
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<PodIndex>> mirrors;
  for (PodIndex at = 0; at < std::min(problem.eviction_terms.size(), problem.pods.size()); ++at) {
    const Pod& pod = problem.pods[at];
    if (!problem.eviction_terms[at].mirror || pod.is_pending() || pod.daemon) continue;
    const Node& node = problem.nodes[pod.node];
    if (!node.pool.empty())
      mirrors[{node.pool, problem.shape_of(at).namespace_name, name_in_file(pod, node)}].push_back(at);
  }
  if (mirrors.empty()) return;
  std::map<std::string_view, std::size_t> running;  // Nodes, by pool.
  for (const Node& node : problem.nodes) running[node.pool] += is_running(node) ? 1U : 0U;
  for (const auto& [key, pods] : mirrors) {
    const auto& [pool, namespace_name, name] = key;
    std::set<NodeIndex> nodes;
    for (const PodIndex pod : pods) {
      if (is_running(problem.nodes[problem.pods[pod].node])) nodes.insert(problem.pods[pod].node);
    }
    if (!nodes.empty() && nodes.size() == running[pool]) add_daemon(problem, pool, name, pods);
  }
}

}  // namespace nodesmith
