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

// What each object of the input says on its own. Everything is kept in name order, so that nothing depends on
// the order of the input.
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

// In the order in which they take pod names.
enum class WorkloadKind : std::uint8_t {
  kDeployment,
  kStatefulSet,
  kReplicaSet,
  kReplicationController,
  kJob,
  kDaemonSet,
};
[[nodiscard]] std::string_view name_of(WorkloadKind kind);
[[nodiscard]] std::optional<WorkloadKind> workload_kind_named(std::string_view name);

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
  // Each after a hash of it. Objects point into this, and so share equal ones.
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

  std::string_view absent = "is not in the input";  // What messages say of an object that is not here.

  const PodTemplate* keep(PodTemplate pod);
};

// The entry for `key`, or null.
template <typename Map, typename Key>
[[nodiscard]] const typename Map::mapped_type* find_in(const Map& map, const Key& key) {
  const auto at = map.find(key);
  return at != map.end() ? &at->second : nullptr;
}

// `Deployment shop/web`.
[[nodiscard]] std::string title_of(std::string_view kind, const ObjectName& name);

}  // namespace nodesmith
