#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "manifests/manifests.hpp"
#include "manifests/objects/pod_template.hpp"
#include "manifests/objects/workload_kind.hpp"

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
  bool autoscaled = false;    // A VerticalPodAutoscaler set its requests, and will set its successor's.
  bool stands_alone = false;  // No workload adopts it by its labels, as for a test or a hook.
};

struct WorkloadKey {
  WorkloadKind kind;
  ObjectName name;
  std::string pod_set;  // Which of a custom object's sets of pods; empty if it has but one.

  auto operator<=>(const WorkloadKey&) const = default;
};

struct ScaleBounds {
  std::int64_t least = 0;
  std::optional<std::int64_t> most;  // None: there is no limit.
};

// One set of like pods: a built-in workload, or a part of a custom object.
struct WorkloadObject {
  Origin origin;
  const PodTemplate* pod = nullptr;
  Owner owner;
  std::optional<Requirements> selector;
  std::int64_t replicas = 0;  // How many pods it asks for; 1 for a DaemonSet that is not being deleted.
  std::int64_t first_ordinal = 0;
  bool custom_networking = false;  // See Manifests.
  EvictionTerms eviction;          // What its template's annotations say.

  bool from_cluster = false;
  bool leaves_count_open = false;  // It has no `replicas`, so applying it keeps the count that it finds.
  bool has_started = false;        // `replicas` is a current count, even though none of its pods is here.
  bool pinned = false;             // An edit set `replicas`, which no autoscaler changes.

  // The rest is for custom kinds.
  std::optional<ScaleBounds> bounds;  // In pods, if its operator scales it.
  std::int64_t pods_per_replica = 1;  // Of the replicas that an autoscaler counts.
  bool is_scale_target = true;        // An autoscaler of the object changes this set.
  bool is_scheduled = false;          // Its range follows the clock, and not the load.
  bool per_node = false;
  std::string template_json;                   // For writing its pods, unless it has the next.
  std::optional<WorkloadKey> template_source;  // The workload whose template it uses.
  bool replicas_are_gangs = false;  // Each with the replicas of that number in the object's other sets.
};

using WorkloadEntry = std::pair<const WorkloadKey, WorkloadObject>;

[[nodiscard]] inline bool is_per_node(const WorkloadEntry& entry) {
  return traits_of(entry.first.kind).per_node || entry.second.per_node;
}

// An object of a kind that has no reader of its own. It is kept whole, since the definition of its kind, or
// an object that it refers to, may come later.
struct CustomObject {
  Origin origin;
  Document document;
  Owner owner;
  bool from_cluster = false;
  std::uint64_t digest = 0;  // Of it, and of the objects of the input that it names.
  std::string omitted;       // If it makes pods that are in none of its pod sets, why.
};

struct BufferObject {
  Origin origin;
  std::string pod_template;
  std::optional<WorkloadKey> scalable;
  std::optional<int> replicas;
  std::optional<int> percentage;
  Resources limits;
};

// A HorizontalPodAutoscaler, or a ScaledObject of KEDA.
struct AutoscalerObject {
  Origin origin;
  WorkloadKey target;
  int least = 1;
  std::optional<int> most;
  bool from_cluster = false;
  bool starts_from_zero = false;  // Otherwise it leaves a workload of 0 replicas alone.
};

// What a VerticalPodAutoscaler recommends.
struct RecommendationObject {
  WorkloadKey target;
  SortedMap<Resources> containers;  // CPU and memory, by name.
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

struct DeviceClassObject {
  std::vector<std::string> selectors;
  std::string extended_resource;
  std::string created;
};

// On a ResourceClaim that was made from a template: the name that the pod knows it by.
inline constexpr std::string_view kPodClaimName = "resource.kubernetes.io/pod-claim-name";

// A ResourceClaim, or a template, which has only the first two members.
struct ResourceClaimObject {
  DeviceClaim spec;
  std::string unplanned;  // If set, why. It continues "its claim X ...".
  std::string node;       // Where it is allocated.
  DeviceAllocation allocation;
  bool deleting = false;
  std::string made_for_pod;
  std::string name_in_pod;
};

struct ResourceSliceObject {
  std::string node;  // Empty if its devices are not in one node.
  std::string pool;  // With its driver in front.
  std::int64_t generation = 0;
  int slices_in_pool = 1;
  std::shared_ptr<const DeviceSet> devices;
};

// Of scheduling.k8s.io.
struct PodGroupObject {
  bool is_gang = true;
  std::vector<PodClaim> claims;  // Each is made once for all of its pods.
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
  Namespaced<AutoscalerObject> scaled_objects;
  std::map<WorkloadKey, CustomObject> custom_objects;  // Their pod sets are among `workloads`.
  std::map<WorkloadKind, Document> definitions;        // The input's own WorkloadDefinitions.
  ByName<Labels> namespace_mesh_annotations;
  std::set<std::string> hooks;  // The titles of the Pods and Jobs that were dropped as tests or hooks.
  Namespaced<RecommendationObject> recommendations;
  Namespaced<SortedMap<Resources>> pod_metrics;  // What each container uses, by its name.
  ByName<DeviceClassObject> device_classes;
  Namespaced<ResourceClaimObject> resource_claims;
  Namespaced<ResourceClaimObject> resource_claim_templates;
  ByName<ResourceSliceObject> resource_slices;
  Namespaced<PodGroupObject> pod_groups;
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
         default_requests, runtime_classes, priority_classes, service_selectors, default_spreads,
         scaled_objects, custom_objects, definitions, namespace_mesh_annotations, hooks, recommendations,
         pod_metrics, device_classes, resource_claims, resource_claim_templates, resource_slices, pod_groups,
         absent] = inventory;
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

// The entries of an object in Inventory::workloads: one for each of its pod sets.
[[nodiscard]] auto pod_sets_of(auto& inventory, const WorkloadKind& kind, const ObjectName& name) {
  const auto first = inventory.workloads.lower_bound({kind, name});
  auto last = first;
  while (last != inventory.workloads.end() && last->first.kind == kind && last->first.name == name) ++last;
  return std::ranges::subrange(first, last);
}

// `Deployment shop/web`.
[[nodiscard]] std::string title_of(std::string_view kind, const ObjectName& name);

}  // namespace nodesmith
