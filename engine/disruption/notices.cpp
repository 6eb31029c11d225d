#include "disruption/notices.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "base/text.hpp"
#include "disruption/daemons.hpp"

namespace nodesmith::disruption {
namespace {

constexpr std::size_t kMostWorkloads = 10;

// Those that move, and those that get new neighbours. Loading warns of pending pods and daemons.
void warn_of_missing_requests(const Problem& problem, const Consolidation& result,
                              std::vector<Notice>& notices) {
  std::set<NodeIndex> touched(result.removed.begin(), result.removed.end());
  for (const ExistingNodeUse& use : result.plan.existing_nodes) touched.insert(use.node);
  std::set<std::string> titles;
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    const Resources& requests = problem.shape_of(at).requests;
    if (requests.contains(resource::kCpu) || requests.contains(resource::kMemory)) continue;
    if (touched.contains(pod.node) && !pod.daemon && !pod.terminating && !problem.terms_of(at).mirror)
      titles.insert(problem.owner_title(at));
  }
  std::size_t shown = 0;
  for (const std::string& title : titles) {
    if (shown++ == kMostWorkloads) {
      notices.push_back(
          {.text = concat("and ", titles.size() - kMostWorkloads, " more workloads without requests")});
      break;
    }
    notices.push_back({.location = SourceLocation{.object = title},
                       .text = "requests no CPU or memory, so the plan keeps none for it"});
  }
}

void warn_of_daemons(const Problem& problem, const Consolidation& result, std::vector<Notice>& notices) {
  std::map<Index, std::vector<NodeIndex>> nodes_by_daemon;
  for (const UnschedulableDaemon& each : unschedulable_daemons(problem)) {
    if (!std::ranges::binary_search(result.removed, each.node))
      nodes_by_daemon[each.daemon].push_back(each.node);
  }
  for (const auto& [at, nodes] : nodes_by_daemon) {
    const Daemon& daemon = problem.daemons[at];
    notices.push_back({.location = SourceLocation{.object = concat("DaemonSet ", daemon.shape.namespace_name,
                                                                   '/', daemon.name)},
                       .text = concat("has no room on node ", problem.nodes[nodes.front()].name,
                                      nodes.size() > 1 ? concat(" and ", nodes.size() - 1, " more") : "",
                                      ", so its pod cannot run there")});
  }
}

}  // namespace

std::vector<Notice> notices_of(const Problem& problem, const Consolidation& result) {
  std::vector<Notice> notices;
  if (result.evictions > 0 && problem.pdbs.empty()) {
    notices.push_back(
        {.kind = Notice::Severity::kAssumption,
         .text = "the input has no PodDisruptionBudget: assuming that none forbids these evictions; "
                 "if the cluster has any, add `kubectl get pdb -A -o yaml`"});
  }
  warn_of_missing_requests(problem, result, notices);
  warn_of_daemons(problem, result, notices);
  return notices;
}

}  // namespace nodesmith::disruption
