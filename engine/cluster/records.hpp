#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "cluster/conditions.hpp"
#include "cluster/kinds.hpp"
#include "document/document.hpp"
#include "manifests/objects/pod_template.hpp"
#include "model/disruption.hpp"
#include "model/node.hpp"

// Objects as the API server holds them, cut down to the fields that the controller uses. A list that the
// controller rewrites (finalizers, owners, taints, conditions) keeps every field of its entries.
namespace nodesmith {

struct OwnerReference {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string uid;
  bool controller = false;
  bool blocks_deletion = false;

  bool operator==(const OwnerReference&) const = default;
};

struct Meta {
  std::string name;
  std::string namespace_name;
  std::string uid;
  std::int64_t version = 0;  // The resourceVersion.
  std::int64_t generation = 0;
  Time created;
  std::optional<Time> deleted;
  Labels labels;
  Labels annotations;
  std::vector<std::string> finalizers;
  std::vector<OwnerReference> owners;

  // `namespace/name`, or the name alone.
  [[nodiscard]] std::string key() const {
    return namespace_name.empty() ? name : namespace_name + '/' + name;
  }
  bool operator==(const Meta&) const = default;
};

struct ObjectRef {
  Kind kind = Kind::kPod;
  std::string namespace_name;
  std::string name;
  std::string uid;

  [[nodiscard]] static ObjectRef to(Kind kind, const Meta& meta) {
    return {kind, meta.namespace_name, meta.name, meta.uid};
  }
};

enum class PodPhase : std::uint8_t { kPending, kRunning, kSucceeded, kFailed, kUnknown };

// What the replicas of a workload have in common. Equal ones are shared, so compare them by address.
struct PodSpec {
  std::uint64_t hash = 0;  // Of some of the rest; it spares most comparisons.
  PodTemplate pod;         // With the labels.
  std::string owner_kind;  // Of its controller. Empty: it has none.
  std::string owner_name;
  bool default_scheduler = true;
  std::int64_t grace_seconds = 30;
  std::string ratio_error;  // Why its ratio annotation is ignored, if it is.
  // The part of it that binding, relabelling and resizing leave alone. PodSpecs::share() sets it.
  std::shared_ptr<const PodSpec> replica_key;

  auto operator<=>(const PodSpec&) const = default;
};

// Pods with one key stand in for each other: a pod before and after it is bound, and an evicted pod and its
// successor. It is valid for as long as one of their specs is.
using ReplicaKey = const PodSpec*;

struct PodRecord {
  Meta meta;  // Without labels, finalizers and owners. Of annotations, only those that we write.
  std::shared_ptr<const PodSpec> spec;
  std::string node;
  PodPhase phase = PodPhase::kPending;
  bool unschedulable = false;  // So says kube-scheduler.
  std::string nominated_node;  // kube-scheduler is making room for it there.
  std::string daemon_node;     // The node that a DaemonSet made it for, until it is bound.
  bool bad_do_not_disrupt = false;
  EvictionTerms eviction;
  std::optional<Duration> start_up;  // From when it got its node until it last turned Ready.
  Card card = kAnyCard;              // Known only in a simulation.

  [[nodiscard]] bool is_finished() const {
    return phase == PodPhase::kSucceeded || phase == PodPhase::kFailed;
  }
  // We have taken it from its ReplicaSet, and it serves only until its successor does.
  [[nodiscard]] bool is_released() const;
  // Its owner counts it no more.
  [[nodiscard]] bool is_leaving() const { return meta.deleted || is_released(); }
  [[nodiscard]] bool is_daemon() const { return spec->owner_kind == "DaemonSet"; }
  [[nodiscard]] ReplicaKey replica_key() const { return spec->replica_key.get(); }
};

struct NodeTaint : Taint {
  std::string time_added;

  auto operator<=>(const NodeTaint&) const = default;
};

struct NodeRecord {
  Meta meta;
  std::string provider_id;
  std::vector<NodeTaint> taints;
  bool cordoned = false;
  Resources capacity;
  Resources allocatable;
  Conditions conditions;  // Without messages.

  bool operator==(const NodeRecord&) const = default;
};

// An expression of a pool or a claim, as it is written there.
struct NodeClaimRequirement {
  Requirement expression;
  int min_values = 0;

  bool operator==(const NodeClaimRequirement&) const = default;
};

// A claim's spec, which never changes, or that of a pool's template.
struct MachineSpec {
  std::vector<NodeClaimRequirement> requirements;
  std::vector<Taint> taints;
  std::vector<Taint> startup_taints;
  NodeClassRef node_class;
  std::optional<Duration> expire_after = std::chrono::hours(720);  // None: never.
  std::optional<Duration> termination_grace;
  Resources requests;

  [[nodiscard]] Requirements merged_requirements() const;
};

struct NodeClaimStatus {
  std::string provider_id;
  std::string image_id;
  std::string node_name;
  Resources capacity;
  Resources allocatable;
  std::optional<Time> last_pod_event;
  Conditions conditions;

  bool operator==(const NodeClaimStatus&) const = default;
};

struct NodeClaimRecord {
  Meta meta;
  std::shared_ptr<const MachineSpec> spec;  // Never null.
  NodeClaimStatus status;

  [[nodiscard]] std::string pool() const { return meta.labels.get(label::kNodePool); }
};

struct PoolStatus {
  Resources resources;
  std::int64_t nodes = 0;
  std::int64_t node_class_generation = 0;
  Conditions conditions;

  bool operator==(const PoolStatus&) const = default;
};

struct PoolSpec {
  NodePool pool;  // With no catalog and no NodeClass label. Its nodeClassRef is complete.
  MachineSpec machine;
  Labels labels;  // Of the template.
  Labels annotations;
  std::string hash;
  std::string hash_version;
  std::string error;  // If set, why the pool is invalid. Only its name and nodeClassRef are then sure.
};

struct PoolRecord {
  Meta meta;
  std::shared_ptr<const PoolSpec> spec;  // Never null.
  PoolStatus status;
};

// A NodeClass, a NodeOverlay or a CapacityBuffer: few, and read by those who know them.
struct CustomRecord {
  Meta meta;
  std::shared_ptr<const Document> document;  // The whole object.
  Conditions conditions;
};

struct PdbRecord {
  Meta meta;
  PodDisruptionBudget budget;
};

struct DeploymentRecord {
  Meta meta;
  std::int64_t replicas = 1;
  bool allows_surge = true;         // By its strategy.
  std::optional<bool> wants_surge;  // By annotation::kSurge.
  Duration min_ready{};
  bool mounts_disk = false;  // Its template names a block device itself, with no claim.
};

struct AttachmentRecord {
  Meta meta;
  std::string node;
  std::string volume;  // A PersistentVolume; may be empty.
};

}  // namespace nodesmith
