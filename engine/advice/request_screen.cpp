#include <algorithm>
#include <cmath>
#include <utility>

#include "advice/screening.hpp"
#include "loader/loaded_objects.hpp"
#include "model/cost_share.hpp"

namespace nodesmith::advice {
namespace {

// PodMetrics are one sample, so a request keeps this much above the busiest replica's.
constexpr double kMarginOverUse = 1.3;
// Targets from use are rounded up to these, which are also the least.
constexpr Amount kCpuStep = 25;
constexpr Amount kMemoryStep = Amount{32} << 20;

Workload subject_named(const WorkloadKey& key) {
  return {std::string(key.kind.owner_kind()), key.name.namespace_name, key.name.name};
}

Amount with_margin(const std::string& resource, Amount use) {
  const Amount step = resource == resource::kCpu ? kCpuStep : kMemoryStep;
  const double steps = std::ceil(kMarginOverUse * static_cast<double>(use) / static_cast<double>(step));
  return step * std::max<Amount>(1, static_cast<Amount>(steps));
}

// The part of the pod's requests that is far above the sum of its targets.
Resources excess_of(const Resources& requests, const RequestTargets& targets) {
  Resources wanted;
  for (const auto& [container, amounts] : targets.containers) add_to(wanted, amounts);
  Resources excess;
  for (const auto& [name, amount] : wanted) {
    if (static_cast<double>(requests.get(name)) >= kFarAbove * static_cast<double>(amount))
      excess[name] = requests.get(name) - amount;
  }
  return excess;
}

}  // namespace

std::map<Workload, RequestTargets> request_targets(const LoadedProblem& loaded,
                                                   const ScreenedCluster& cluster) {
  if (!loaded.loaded_objects) return {};
  const Inventory& objects = *loaded.loaded_objects->objects;
  const Problem& problem = cluster.problem();
  std::map<Workload, RequestTargets> all;
  std::map<Workload, SortedMap<Resources>> most_used;
  for (PodIndex pod = 0; pod < problem.pods.size() && !objects.pod_metrics.empty(); ++pod) {
    const auto* use = find_in(objects.pod_metrics,
                              ObjectName{problem.shape_of(pod).namespace_name, problem.pods[pod].name});
    // A pod that is not Ready uses less than it will.
    if (use == nullptr || !problem.terms_of(pod).ready || problem.terms_of(pod).mirror) continue;
    RequestTargets& targets = all[cluster.subject_of(pod)];
    for (const auto& [container, amounts] : *use) {
      for (const auto& [name, amount] : amounts) {
        Amount& most = most_used[cluster.subject_of(pod)][container][name];
        most = std::max(most, amount);
        targets.containers[container][name] = with_margin(name, most);
      }
    }
  }
  for (const auto& [name, recommendation] : objects.recommendations) {
    const Workload subject = subject_named(recommendation.target);
    RequestTargets& targets = all[subject] = {recommendation.containers, /*is_recommended=*/true};
    // A recommendation may lag behind the load.
    for (const auto& [container, amounts] : recommendation.containers) {
      for (const auto& [resource, target] : amounts) {
        if (const Amount use = most_used[subject][container].get(resource); use > target)
          targets.containers[container][resource] = with_margin(resource, use);
      }
    }
  }
  for (const auto* autoscalers : {&objects.autoscalers, &objects.scaled_objects}) {
    for (const auto& [name, autoscaler] : *autoscalers) {
      const auto targets = all.find(subject_named(autoscaler.target));
      if (targets == all.end()) continue;
      targets->second.is_autoscaled = true;
      // It would answer a lower request for CPU with more replicas.
      SortedMap<Resources>& containers = targets->second.containers;
      for (const auto& entry : containers) containers[entry.first].erase(resource::kCpu);
    }
  }
  return all;
}

std::vector<LeverCandidate> screen_requests(const ScreenedCluster& cluster,
                                            const std::map<Workload, RequestTargets>& targets) {
  const Problem& problem = cluster.problem();
  std::map<Restriction, LeverCandidate> singles;
  for (PodIndex pod = 0; pod < problem.pods.size() && !targets.empty(); ++pod) {
    const NodeIndex node = problem.pods[pod].node;
    const auto own = targets.find(cluster.subject_of(pod));
    if (own == targets.end() || !cluster.can_change(node)) continue;
    const Resources excess = excess_of(problem.shape_of(pod).requests, own->second);
    if (excess.empty()) continue;
    using Sort = Restriction::Sort;
    LeverCandidate& single =
        singles[{own->second.is_recommended ? Sort::kAboveRecommendation : Sort::kAboveUse, own->first}];
    single.estimate += cluster.price_of(node) * cost_share(excess, problem.nodes[node].allocatable);
    single.nodes.push_back(node);
  }

  // Many small savings may free no node alone.
  std::vector<LeverCandidate> candidates;
  std::map<Restriction::Sort, LeverCandidate> groups;
  for (auto& [restriction, single] : singles) {
    LeverCandidate& group = groups[restriction.sort];
    group.restrictions.push_back(restriction);
    group.estimate += single.estimate;
    group.nodes.insert(group.nodes.end(), single.nodes.begin(), single.nodes.end());
    single.restrictions = {restriction};
    candidates.push_back(std::move(single));
  }
  for (auto& [sort, group] : groups) {
    if (group.restrictions.size() > 1) candidates.push_back(std::move(group));
  }
  return candidates;
}

}  // namespace nodesmith::advice
