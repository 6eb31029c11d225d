#include <algorithm>

#include "advice/after.hpp"
#include "advice/screening.hpp"
#include "document/json_text.hpp"
#include "manifests/objects/kinds.hpp"
#include "solver/solve.hpp"

namespace nodesmith::advice {

ScreenedCluster::ScreenedCluster(const Problem& problem, const disruption::Consolidation& result, int threads)
    : after_(cluster_after(problem, result)),
      hard_rules_{.preference_policy = PreferencePolicy::kIgnore, .threads = threads},
      pods_on_(after_.nodes.size()),
      can_change_(after_.nodes.size()) {
  for (PodIndex at = 0; at < after_.pods.size(); ++at) {
    const Pod& pod = after_.pods[at];
    if (!pod.daemon && !pod.terminating && !after_.terms_of(at).mirror) pods_on_[pod.node].push_back(at);
  }
  for (NodeIndex node = problem.nodes.next_index(); node < after_.nodes.size(); ++node)
    can_change_[node] = true;
  for (const disruption::KeptNode& kept : result.kept)
    can_change_[kept.node] = std::ranges::all_of(kept.blockers, &disruption::Blocker::needs_a_search);
}

Workload ScreenedCluster::subject_of(PodIndex pod) const {
  const PodShape& shape = after_.shape_of(pod);
  // Bare pods with a ratio are a workload only to the solver.
  if (shape.workload != kNone && after_.workloads[shape.workload].kind != "Pod")
    return after_.workloads[shape.workload];
  return {"Pod", shape.namespace_name, after_.pods[pod].name};
}

std::vector<NodeIndex> ScreenedCluster::nodes_of_pool(const std::string& name) const {
  std::vector<NodeIndex> nodes;
  for (NodeIndex node = 0; node < after_.nodes.size(); ++node) {
    if (after_.nodes[node].pool == name && !after_.nodes[node].deleting) nodes.push_back(node);
  }
  return nodes;
}

Problem ScreenedCluster::with_only_pods_of(const std::vector<NodeIndex>& nodes) const {
  Problem fresh{.shapes = after_.shapes,
                .workloads = after_.workloads,
                .daemons = after_.daemons,
                .pools = after_.pools};
  std::erase_if(fresh.pools, [](const NodePool& pool) { return pool.replicas.has_value(); });
  for (const NodeIndex node : nodes) {
    for (const PodIndex pod : pods_on_[node]) fresh.pods.push_back({.shape = after_.pods[pod].shape});
  }
  return fresh;
}

std::vector<double> ScreenedCluster::worth_of_pods_on(const std::vector<NodeIndex>& nodes) const {
  return appraise(with_only_pods_of(nodes), hard_rules_).worth;
}

double ScreenedCluster::least_cost_in(Index pool, const std::string& manifest) const {
  NodePool changed = after_.pools.at(pool);
  std::vector<NodeIndex> nodes = nodes_of_pool(changed.name);
  std::erase_if(nodes, [this](NodeIndex node) { return !can_change_[node]; });
  const std::optional<Document> document = parse_object(manifest);
  if (nodes.empty() || changed.replicas || !document) return 0;
  Notices ignored;
  changed.requirements = read_pool_spec(document->root()["spec"], changed.name, ignored).requirements;
  Problem fresh = with_only_pods_of(nodes);
  fresh.pools = {std::move(changed)};
  return appraise(fresh, hard_rules_).bound;
}

}  // namespace nodesmith::advice
