#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/index.hpp"
#include "model/labels.hpp"
#include "model/requirements.hpp"
#include "model/resource_claims.hpp"
#include "model/resources.hpp"
#include "model/taints.hpp"

namespace nodesmith {

// Positions in a Problem's lists.
using PodIndex = TypedIndex<struct Pod>;
using NodeIndex = TypedIndex<struct Node>;
using ShapeIndex = TypedIndex<struct PodShape>;

// Alternatives, earlier ones first; an empty list constrains nothing. A term that matches no node, as an
// empty one in a manifest, is written as a contradiction.
using NodeTerms = std::vector<Requirements>;

[[nodiscard]] bool any_matches(const NodeTerms& terms, const Labels& labels, std::string_view node_name = {});

template <typename Term>
struct Weighted {
  int weight = 1;
  Term term;

  auto operator<=>(const Weighted&) const = default;
};

// The pods that a rule counts, with `matchLabelKeys` folded in and namespaces resolved.
struct PodSelector {
  std::vector<std::string> namespaces;  // Sorted. Empty selects no pod.
  Requirements labels;                  // Empty selects every pod of those namespaces.

  [[nodiscard]] bool selects(std::string_view pod_namespace, const Labels& pod_labels) const;
  auto operator<=>(const PodSelector&) const = default;
};

struct AffinityTerm {
  std::string topology_key;
  PodSelector selector;

  auto operator<=>(const AffinityTerm&) const = default;
};

struct SpreadConstraint {
  std::string topology_key;
  PodSelector selector;
  int max_skew = 1;
  int min_domains = 1;
  bool required = true;  // DoNotSchedule.
  bool honor_node_affinity = true;
  bool honor_taints = false;

  auto operator<=>(const SpreadConstraint&) const = default;
};

// The `nodesmith.io/spread` annotation: shares of a workload's pods by the value of a node label.
struct RatioSpread {
  std::string key;
  SortedMap<int> shares;  // Each 0 or more, with a positive sum.

  auto operator<=>(const RatioSpread&) const = default;
};

struct HostPort {
  int port = 0;
  std::string protocol = "TCP";
  std::string ip;  // Empty: every address.

  [[nodiscard]] bool conflicts_with(const HostPort& other) const {
    return port == other.port && protocol == other.protocol &&
           (ip == other.ip || ip.empty() || other.ip.empty());
  }
  auto operator<=>(const HostPort&) const = default;
};

// A persistent or ephemeral claim, resolved through its volume or its StorageClass.
struct Volume {
  std::string claim;   // In the pod's namespace. Empty: each pod of the shape gets a claim of its own.
  std::string driver;  // The CSI driver whose attach limit counts it, if any.
  NodeTerms reachable_from;
  bool single_pod = false;  // ReadWriteOncePod.
  // Not provisioned yet, and then reachable from one zone only: pods that share the claim share a zone.
  bool settles_in_one_zone = false;
  // ReadWriteOnce: it attaches to one node, so pods that share the claim share a node.
  bool single_node = false;

  auto operator<=>(const Volume&) const = default;
};

// What scheduling reads of a pod after admission, less its name and node. Replicas share one. A new field
// goes at the end, and does not compile until pod_rules.cpp and serialize/model_layout.hpp name it.
struct PodShape {
  std::string namespace_name = "default";
  Labels labels;
  Index workload = kNone;  // In Problem::workloads.
  Resources requests;      // With overhead and one `pods`; no zero entries.
  std::int32_t priority = 0;

  Requirements node_selector;
  NodeTerms required_terms;
  std::vector<Weighted<Requirements>> preferred_terms;
  std::vector<Toleration> tolerations;
  std::vector<HostPort> host_ports;
  std::vector<Volume> volumes;

  std::vector<SpreadConstraint> spreads;
  std::optional<RatioSpread> ratio;
  std::vector<AffinityTerm> affinity;
  std::vector<AffinityTerm> anti_affinity;
  std::vector<Weighted<AffinityTerm>> preferred_affinity;
  std::vector<Weighted<AffinityTerm>> preferred_anti_affinity;

  // If set, why no node can take the pod, as the plan's reason: a missing claim, say.
  std::string unschedulable_reason;

  // It is a Job's, or is not restarted once it has succeeded, so an eviction throws its work away.
  bool runs_to_completion = false;
  bool may_preempt = true;            // Its preemptionPolicy is not Never.
  bool in_scheduling_group = false;   // kube-scheduler places it as one with the rest of its PodGroup.
  bool has_unplanned_claims = false;  // It has resource claims that are missing, or that we cannot follow.
  // What the pod that replaces a running one will request, if that is more, as after a resize in place.
  Resources successor_requests;
  std::vector<ResourceClaim> claims;  // In the pod's order.
  std::string gang;  // If set, the pods of the namespace with this name get nodes together or not at all.
  bool gang_may_span_zones = false;  // Whatever its rules say.

  // Only kube-scheduler can allocate devices, so only it may bind such a pod.
  [[nodiscard]] bool uses_devices() const { return has_unplanned_claims || !claims.empty(); }
  // The node selector and the required terms.
  [[nodiscard]] bool accepts(const Labels& node_labels, std::string_view node_name = {}) const;
  auto operator<=>(const PodShape&) const = default;
};

// A node's GPUs are numbered from 0.
using Card = std::int8_t;
inline constexpr Card kAnyCard = -1;

// A pod that waits for a node or holds room on one. Finished and gated pods are not in the model.
struct Pod {
  std::string name;
  ShapeIndex shape = kNone;
  NodeIndex node = kNone;    // In Problem::nodes; none while pending.
  bool terminating = false;  // Holds its room and repels, but no spread counts it.
  bool daemon = false;       // Owned by a DaemonSet, or a static pod that is among Problem::daemons.
  bool buffer = false;       // Stands for the spare room of a CapacityBuffer.
  Card card = kAnyCard;      // Which of its node's GPUs it shares, if that is known.

  [[nodiscard]] bool is_pending() const { return node == kNone; }
};

// What replicas belong to. A ReplicaSet's pods belong to its Deployment.
struct Workload {
  std::string kind;
  std::string namespace_name;
  std::string name;

  auto operator<=>(const Workload&) const = default;
};

// A DaemonSet, as the pod that it puts on every node that it accepts and tolerates. A static pod that every
// node of a pool runs is one too.
struct Daemon {
  std::string name;
  PodShape shape;

  [[nodiscard]] bool runs_on(const Labels& labels, std::span<const Taint> taints,
                             std::string_view node_name = {}) const {
    return barring_taint(shape.tolerations, taints) == nullptr && shape.accepts(labels, node_name);
  }
};

}  // namespace nodesmith
