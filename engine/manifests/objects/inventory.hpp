#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "manifests/manifests.hpp"
#include "manifests/objects/pod_template.hpp"

// What each object of the input says on its own, with references to other objects still unresolved.
// Everything is kept in name order, so that nothing depends on the order of the input.
//
// Pods and workloads point into Inventory::templates, so equal templates are held once. Whoever copies an
// Inventory must redirect those pointers, with for_each_template_use(). An Inventory is stored in pickles:
// add members at the end of a struct (see serialize/archive.hpp).
namespace nodesmith {

struct ObjectName {
  std::string namespace_name;  // Empty for a kind that has none.
  std::string name;

  auto operator<=>(const ObjectName&) const = default;
};

// Where an object starts. Smaller than a SourceLocation, since every pod has one.
struct Origin {
  std::shared_ptr<const std::string> file;
  int line = 0;

  [[nodiscard]] SourceLocation location(std::string_view kind, const ObjectName& name,
                                        std::string field = {}) const;
};

struct Owner {
  std::string kind;  // With its group, as `Job.batch.volcano.sh`, unless it is built in. Empty: no owner.
  std::string name;

  auto operator<=>(const Owner&) const = default;
};

struct PodObject {
  Origin origin;
  const PodTemplate* pod = nullptr;
  Owner owner;
  std::string node;
  std::string created;  // A timestamp, which sorts as text.
  bool terminating = false;
  EvictionTerms eviction;
  std::string nominated_node;
  bool autoscaled = false;  // A VerticalPodAutoscaler set its requests, and will set its successor's.
};

// Stored by number, and workloads take pod names in this order, so a new kind goes at the end.
enum class WorkloadKind : std::uint8_t {
  kDeployment,
  kStatefulSet,
  kReplicaSet,
  kReplicationController,
  kJob,
  kDaemonSet,
};

// How a kind's controller makes pods. Code asks for a trait rather than for a kind, so that a new kind is
// described once, in traits_of(), which does not compile without it.
struct WorkloadTraits {
  std::string_view name;
  std::string_view owner_kind = name;  // As Owner::kind spells it: a custom resource's has its group.
  bool owns_replica_sets = false;
  bool per_node = false;            // One pod on every node, whatever `replicas` says.
  bool has_ordinals = false;        // Pods are numbered, and each has volume claims of its own.
  bool runs_to_completion = false;  // `parallelism` and `completions` take the place of `replicas`.
  bool spreads_by_default = false;  // kube-scheduler's default spread constraints use its selector.
};

[[nodiscard]] constexpr WorkloadTraits traits_of(WorkloadKind kind) {
  switch (kind) {
    case WorkloadKind::kDeployment:
      return {.name = "Deployment", .owns_replica_sets = true, .spreads_by_default = true};
    case WorkloadKind::kStatefulSet:
      return {.name = "StatefulSet", .has_ordinals = true, .spreads_by_default = true};
    case WorkloadKind::kReplicaSet:
      return {.name = "ReplicaSet", .spreads_by_default = true};
    case WorkloadKind::kReplicationController:
      return {.name = "ReplicationController", .spreads_by_default = true};
    case WorkloadKind::kJob:
      return {.name = "Job", .runs_to_completion = true};
    case WorkloadKind::kDaemonSet:
      return {.name = "DaemonSet", .per_node = true};
  }
  return {};
}

[[nodiscard]] constexpr std::string_view name_of(WorkloadKind kind) { return traits_of(kind).name; }

inline constexpr int kWorkloadKindCount = 6;
static_assert(name_of(WorkloadKind{kWorkloadKindCount}).empty(), "a kind has been added: count it");

[[nodiscard]] constexpr std::optional<WorkloadKind> workload_kind_named(
    std::string_view name, std::string_view WorkloadTraits::* spelling = &WorkloadTraits::name) {
  for (std::uint8_t number = 0; number < kWorkloadKindCount; ++number) {
    if (traits_of(WorkloadKind{number}).*spelling == name) return WorkloadKind{number};
  }
  return std::nullopt;
}

struct WorkloadKey {
  WorkloadKind kind = WorkloadKind::kDeployment;
  ObjectName name;

  auto operator<=>(const WorkloadKey&) const = default;
};

struct WorkloadObject {
  Origin origin;
  const PodTemplate* pod = nullptr;
  Owner owner;
  std::optional<Requirements> selector;
  std::int64_t replicas = 0;  // How many pods it wants now; 1 for a DaemonSet that is not being deleted.
  std::int64_t first_ordinal = 0;
  bool custom_networking = false;  // See Manifests.
  EvictionTerms eviction;          // What its template's annotations say.
};

struct BufferObject {
  Origin origin;
  std::string pod_template;
  std::optional<WorkloadKey> scalable;
  std::optional<int> replicas;
  std::optional<int> percentage;
  Resources limits;
};

struct AutoscalerObject {
  Origin origin;
  WorkloadKey target;
  int least = 1;
};

// A Node or a NodeClaim.
struct NodeObject {
  SourceLocation location;
  Node node;  // As written.
  std::string provider_id;
  std::string node_name;              // Of a NodeClaim.
  std::vector<Taint> startup_taints;  // Of a NodeClaim.
  bool cordoned = false;
  std::string image_id;        // Of a NodeClaim.
  Amount memory_capacity = 0;  // As written: never taken from the allocatable.
};

struct PoolObject {
  NodePool pool;
  Document document;
  bool deleting = false;
};

struct VolumeClaimObject {
  VolumeClaimSpec spec;
  std::string selected_node;
  bool deleting = false;
  bool lost = false;
};

struct VolumeObject {
  VolumeClaimSpec provides;  // Its class, access modes, mode and size.
  Labels labels;
  std::string driver;
  NodeTerms reachable_from;
  std::optional<ObjectName> reserved_for;
  bool deleting = false;
};

struct StorageClassObject {
  std::string driver;  // Empty: it provisions nothing.
  NodeTerms topologies;
  bool waits_for_pod = false;
  bool is_default = false;
  std::string created;
};

struct RuntimeClassObject {
  Quantities overhead;
  Requirements node_selector;
  std::vector<Toleration> tolerations;
};

struct PriorityClassObject {
  int value = 0;
  bool is_default = false;
  bool may_preempt = true;
};

template <typename Object>
using ByName = std::map<std::string, Object, std::less<>>;
template <typename Object>
using Namespaced = std::map<ObjectName, Object>;

struct Inventory {
  // Each with a hash in front, which spares most comparisons of whole templates.
  std::set<std::pair<std::uint64_t, PodTemplate>> templates;

  Namespaced<PodObject> pods;  // Finished ones aside.
  std::map<WorkloadKey, WorkloadObject> workloads;
  Namespaced<const PodTemplate*> pod_templates;
  Namespaced<BufferObject> buffers;
  Namespaced<AutoscalerObject> autoscalers;
  Namespaced<PodDisruptionBudget> pdbs;

  ByName<PoolObject> pools;
  ByName<NodeObject> nodes;
  ByName<NodeObject> node_claims;
  ByName<SortedMap<Amount>> attach_limits;  // By node.
  ByName<ProviderObject> node_classes;      // By kind, group and name.
  ByName<ProviderObject> node_overlays;

  Namespaced<VolumeClaimObject> volume_claims;
  ByName<VolumeObject> volumes;
  ByName<StorageClassObject> storage_classes;

  ByName<Labels> namespaces;
  Namespaced<Quantities> default_requests;  // Of each LimitRange.
  ByName<RuntimeClassObject> runtime_classes;
  ByName<PriorityClassObject> priority_classes;
  Namespaced<Labels> service_selectors;
  std::vector<SpreadConstraint> default_spreads;
  // A new kind goes here, after all that is stored.

  std::string_view absent = "is not in the input";  // What messages say of an object that is not here.

  // The inventory's own copy of the template, valid until it is erased from `templates`.
  const PodTemplate* keep(PodTemplate pod);
};

// Calls `visit` with each pointer into Inventory::templates. It names every member, so that a new kind does
// not compile until it has been asked here whether it holds a pod template.
void for_each_template_use(auto& inventory, auto visit) {
  auto& [templates, pods, workloads, pod_templates, buffers, autoscalers, pdbs, pools, nodes, node_claims,
         attach_limits, node_classes, node_overlays, volume_claims, volumes, storage_classes, namespaces,
         default_requests, runtime_classes, priority_classes, service_selectors, default_spreads, absent] =
      inventory;
  for (auto& [name, pod] : pods) visit(pod.pod);
  for (auto& [key, workload] : workloads) visit(workload.pod);
  for (auto& [name, pod] : pod_templates) visit(pod);
}

void drop_unused_templates(Inventory& inventory);

// The entry for `key`, or null.
template <typename Map, typename Key>
[[nodiscard]] const typename Map::mapped_type* find_in(const Map& map, const Key& key) {
  const auto at = map.find(key);
  return at != map.end() ? &at->second : nullptr;
}

// `Deployment shop/web`.
[[nodiscard]] std::string title_of(std::string_view kind, const ObjectName& name);

}  // namespace nodesmith
