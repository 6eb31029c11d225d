#include "manifests/assembly/nominations.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace nodesmith {
namespace {

bool fits_on(const Node& node, const Resources& used, const PodShape& shape) {
  const auto fits = [&](const auto& request) {
    return used.get(request.first) + request.second <= node.allocatable.get(request.first);
  };
  return !node.deleting && node.ready && barring_taint(shape.tolerations, node.taints) == nullptr &&
         shape.accepts(node.labels, node.name) && std::ranges::all_of(shape.requests, fits);
}

}  // namespace

void place_nominated_pods(Problem& problem, std::vector<NominatedPod> nominations) {
  if (nominations.empty()) return;
  std::map<Index, Resources> used;
  for (const NominatedPod& nomination : nominations) used.try_emplace(nomination.node);
  for (const Pod& pod : problem.pods) {
    if (const auto at = used.find(pod.node); at != used.end() && !pod.terminating)
      add_to(at->second, problem.shapes[pod.shape].requests);
  }
  std::ranges::stable_sort(nominations, std::greater(),
                           [&](const NominatedPod& one) { return problem.shape_of(one.pod).priority; });
  for (const auto& [pod, node] : nominations) {
    if (!fits_on(problem.nodes[node], used[node], problem.shape_of(pod))) continue;
    add_to(used[node], problem.shape_of(pod).requests);
    problem.pods[pod].node = node;
    problem.eviction_terms[pod].nominated = true;
    problem.eviction_terms[pod].ready = false;
  }
}

std::string target_node_of(const PodShape& daemon_pod) {
  for (const Requirements& term : daemon_pod.required_terms) {
    const ValueSet* names = term.find(label::kNodeName);
    if (names != nullptr && names->is_finite() && names->listed().size() == 1) return names->listed()[0];
  }
  return "";
}

}  // namespace nodesmith
