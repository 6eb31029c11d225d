#include "manifests/assembly/rollout.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "manifests/assembly/workload_counts.hpp"

namespace nodesmith {
namespace {

bool has_all(const auto& list, const auto& wanted) {
  return std::ranges::all_of(wanted,
                             [&](const auto& item) { return std::ranges::find(list, item) != list.end(); });
}

// A pod may have more containers and requests than its template, from admission.
bool has_requests_of(const PodRequests& made, const PodRequests& wanted) {
  std::vector<ContainerRequests> left = made.containers;
  std::vector<ContainerRequests> containers = wanted.containers;
  std::ranges::stable_sort(containers, std::greater{},
                           [](const ContainerRequests& one) { return one.requests.size(); });
  for (const ContainerRequests& container : containers) {
    const auto match = std::ranges::find_if(left, [&](const ContainerRequests& other) {
      return other.role == container.role && has_all(other.requests, container.requests);
    });
    if (match == left.end()) return false;
    left.erase(match);
  }
  return has_all(made.whole_pod, wanted.whole_pod);
}

// Admission and the DaemonSet controller add these.
bool is_added(const Toleration& toleration, const PodTemplate& pod) {
  return toleration.key.starts_with("node.kubernetes.io/") ||
         std::ranges::any_of(pod.requests.containers, [&](const ContainerRequests& container) {
           return container.requests.contains(toleration.key);
         });
}

bool has_rules_of(const PodTemplate& made, const PodTemplate& wanted) {
  const auto rules = [](const PodTemplate& pod) {
    const PodShape& shape = pod.shape;
    return std::tie(shape.node_selector, shape.required_terms, shape.preferred_terms, shape.host_ports,
                    shape.ratio, pod.claims, pod.affinities, pod.spreads, pod.runtime_class,
                    pod.host_network);
  };
  const auto is_kept = [&](const Toleration& toleration) {
    return is_added(toleration, made) || std::ranges::count(wanted.shape.tolerations, toleration) > 0;
  };
  return rules(made) == rules(wanted) && has_all(made.shape.tolerations, wanted.shape.tolerations) &&
         std::ranges::all_of(made.shape.tolerations, is_kept) &&
         has_all(made.shape.labels, wanted.shape.labels) &&
         has_all(made.mesh_annotations, wanted.mesh_annotations) &&
         made.volumes.size() >= wanted.volumes.size() &&
         (wanted.priority_class.empty() || made.priority_class == wanted.priority_class);
}

using PodEntry = std::pair<const ObjectName, PodObject>;

// What is to change for one workload, and for all that its operator has made for it.
struct RolloutStep {
  std::int64_t replicas = 0;
  std::vector<ObjectName> kept;
  std::vector<ObjectName> deleted;
  std::vector<ObjectName> released;  // Bare pods of the manifests, which only look like its own.
  std::vector<WorkloadKey> children;
};

class RolloutPlanner {
 public:
  explicit RolloutPlanner(const Inventory& inventory)
      : inventory_(inventory), ownership_(inventory), counts_(inventory, ownership_, /*rolls_out=*/true) {}

  std::map<WorkloadKey, RolloutStep> plan() && {
    std::map<const WorkloadEntry*, std::vector<const PodEntry*>> pods;
    for (const PodEntry& pod : inventory_.pods) {
      const Ownership::Membership membership = ownership_.membership_of(pod.second);
      counts_.add(pod.second, membership);
      if (membership.controller != nullptr) pods[&applied_for(*membership.controller)].push_back(&pod);
    }
    std::map<WorkloadKey, RolloutStep> steps;
    for (auto& [entry, own] : pods) {
      if (RolloutStep step = step_for(*entry, std::move(own));
          !step.deleted.empty() || !step.released.empty())
        steps[entry->first] = std::move(step);
    }
    for (const WorkloadEntry& entry : inventory_.workloads) {
      const WorkloadEntry* manager = ownership_.manager_of(entry);
      const WorkloadEntry& applied = applied_for(manager != nullptr ? *manager : entry);
      const auto step = steps.find(applied.first);
      if (step != steps.end() && &applied != &entry && applied.first.kind.is_custom())
        step->second.children.push_back(entry.first);
    }
    return steps;
  }

 private:
  // The highest of its parents that is a manifest, or else itself.
  [[nodiscard]] const WorkloadEntry& applied_for(const WorkloadEntry& entry) const {
    const WorkloadEntry* applied = &entry;
    for (const WorkloadEntry* above = &entry; above != nullptr;
         above = ownership_.parent_of(*above).controller) {
      if (!above->second.from_cluster) applied = above;
    }
    return *applied;
  }

  [[nodiscard]] bool is_outdated(const PodEntry& pod, const WorkloadEntry& entry) const {
    const auto& [name, object] = pod;
    const PodTemplate& wanted = *entry.second.pod;
    // A ReplicaSet still has the template that the pod was made from, untouched by admission.
    const WorkloadObject* replica_set =
        object.owner.kind != "ReplicaSet"
            ? nullptr
            : find_in(inventory_.workloads,
                      WorkloadKey{WorkloadKind::kReplicaSet, {name.namespace_name, object.owner.name}});
    if (replica_set != nullptr && replica_set != &entry.second && !entry.first.kind.is_custom())
      return replica_set->pod->requests != wanted.requests || !has_rules_of(*replica_set->pod, wanted);
    if (!object.autoscaled && !has_requests_of(object.pod->requests, wanted.requests)) return true;
    // What is not being applied differs from its pods only by what webhooks did. A daemon's pod names its
    // node.
    return !entry.second.from_cluster && !is_per_node(entry) && !has_rules_of(*object.pod, wanted);
  }

  [[nodiscard]] RolloutStep step_for(const WorkloadEntry& entry, std::vector<const PodEntry*> pods) const {
    const WorkloadObject& workload = entry.second;
    RolloutStep step{.replicas = counts_.wanted(entry, /*at_peak=*/false)};
    // The cluster's own custom object is only what its operator has acted on already.
    if (workload.from_cluster && entry.first.kind.is_custom()) return step;
    const auto running =
        std::ranges::count_if(pods, [](const PodEntry* pod) { return !pod->second.terminating; });
    if (workload.leaves_count_open && !counts_.bounds_of(entry) && !workload.pinned && step.replicas > 0)
      step.replicas = std::max<std::int64_t>(step.replicas, running);
    std::ranges::stable_sort(pods, {}, [](const PodEntry* pod) {
      return std::tuple(pod->second.terminating, pod->second.node.empty(), pod->first.name.size());
    });
    const bool keeps_surplus = workload.from_cluster || is_per_node(entry);
    for (const PodEntry* pod : pods) {
      const bool is_surplus = !keeps_surplus && std::ssize(step.kept) >= step.replicas;
      const bool is_manifest = pod->second.owner.kind.empty() && pod->second.node.empty();
      std::vector<ObjectName>& others = is_manifest ? step.released : step.deleted;
      (is_surplus || is_outdated(*pod, entry) ? others : step.kept).push_back(pod->first);
    }
    return step;
  }

  const Inventory& inventory_;
  Ownership ownership_;
  WorkloadCounts counts_;
};

}  // namespace

void roll_out(Inventory& inventory) {
  if (inventory.pods.empty()) return;
  for (const auto& [key, step] : RolloutPlanner(inventory).plan()) {
    WorkloadObject& workload = inventory.workloads.at(key);
    workload.replicas = step.replicas;
    workload.has_started = true;
    for (const ObjectName& name : step.released) inventory.pods.at(name).stands_alone = true;
    for (const ObjectName& name : step.deleted) inventory.pods.erase(name);
    // The pod set takes the place of the workloads that its operator made from the old template.
    for (const WorkloadKey& child : step.children) inventory.workloads.erase(child);
    if (step.children.empty() || workload.per_node) continue;
    for (const ObjectName& name : step.kept)
      inventory.pods.at(name).owner = {std::string(key.kind.owner_kind()), key.name.name};
  }
  drop_unused_templates(inventory);
}

}  // namespace nodesmith
