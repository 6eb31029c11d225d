#include "model/applying.hpp"

#include <utility>

#include "model/instance_types.hpp"

namespace nodesmith {

Node node_of(const Problem& problem, const NewNode& planned) {
  const Launch& launch = *planned.launch;
  const NodePool& pool = problem.pools[launch.pool];
  const InstanceType& type = pool.catalog->types[launch.instance_type];
  Node node{.name = planned.name,
            .labels = launch.labels,
            .taints = pool.taints,
            .capacity = type.capacity,
            .allocatable = type.allocatable,
            .attach_limits = type.attach_limits,
            .pool = pool.name,
            .price = launch.price,
            .price_is_estimate = is_estimate(*pool.catalog, type.offerings[launch.offering]),
            .surcharges = type.surcharges,
            .devices = type.devices};
  node.labels[label::kHostname] = planned.name;
  return node;
}

std::vector<NodeIndex> destinations(const Problem& problem, const Plan& plan) {
  std::vector<NodeIndex> nodes(problem.pods.size(), kNone);
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    for (const PodIndex pod : use.pods) nodes[pod] = use.node;
  }
  for (std::size_t at = 0; at < plan.new_nodes.size(); ++at) {
    for (const PodIndex pod : plan.new_nodes[at].pods)
      nodes[pod] = static_cast<NodeIndex>(problem.nodes.size() + at);
  }
  return nodes;
}

std::vector<PodIndex> keep_pods(Problem& problem, const std::function<bool(PodIndex)>& keep) {
  std::vector<PodIndex> kept;
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    if (keep(pod)) kept.push_back(pod);
  }
  if (kept.size() == problem.pods.size()) return kept;
  std::size_t with_terms = 0;
  for (PodIndex at = 0; at < kept.size(); ++at) {
    if (kept[at] < problem.eviction_terms.size())
      problem.eviction_terms[with_terms++] = problem.eviction_terms[kept[at]];
    if (kept[at] != at) problem.pods[at] = std::move(problem.pods[kept[at]]);
  }
  problem.pods.resize(kept.size());
  problem.eviction_terms.resize(with_terms);
  return kept;
}

}  // namespace nodesmith
