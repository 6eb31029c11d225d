#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "document/document.hpp"
#include "document/source.hpp"
#include "model/omission.hpp"
#include "model/problem.hpp"

// From Kubernetes objects to a Problem that lacks only catalogs and prices, which the loader adds.
//
// There are two stages, because an object may refer to one that comes later. First, objects/ reads each
// object on its own into an Inventory. Then assembly/ does what the cluster would do with them: it joins
// Nodes with their NodeClaims, finds each pod's workload, makes the replicas that are missing, applies
// admission, binds volume claims, and gives equal pods one PodShape.
namespace nodesmith {

class Notices;
struct Inventory;

struct ReadOptions {
  // Karpenter's scheduler configuration, for `podTopologySpread.defaultConstraints`.
  std::optional<Source> scheduler_config;
  ReadControl* control = nullptr;
  bool at_peak = false;    // Autoscalers are at their maximum, and each CronJob runs.
  bool rolls_out = false;  // See LoadRequest.
};

struct AssemblyOptions {
  const ReadControl* control = nullptr;
  bool at_peak = false;
  bool rolls_out = false;
  bool offers_windows_addresses = false;  // Some catalog does. Nodes show it for themselves.
};

// An object that only a provider can interpret.
struct ProviderObject {
  std::string group;  // `karpenter.k8s.aws`; empty if the object has no apiVersion.
  std::string kind;
  std::string name;
  Document document;  // The whole object.
};

// What a provider can learn from a node. A part that the input does not give is empty or 0.
struct NodeReport {
  std::string image_id;        // Its NodeClaim's.
  Amount memory_capacity = 0;  // Its Node's.
  std::string provider_id;
};

// How far an autoscaler or an operator may scale a workload, in pods.
struct ReplicaRange {
  Workload workload;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

struct Manifests {
  // Pools have no catalog and no NodeClass label, and their nodeClassRef is as written: any part may be
  // empty. Nodes have no price. Every list is in an order that does not depend on that of the input.
  Problem problem;
  std::vector<SourceLocation> pool_locations;  // One for each of problem.pools.
  std::vector<Document> pool_documents;        // Likewise, for what only a provider reads.
  std::vector<SourceLocation> node_locations;  // One for each of problem.nodes.
  std::vector<NodeReport> node_reports;        // Likewise.

  int deleting_pools = 0;  // Left out of problem.pools.
  // The VPC CNI's DaemonSet turns on custom networking without prefix delegation, so a node's first interface
  // gives pods no address.
  bool custom_networking = false;

  std::vector<ProviderObject> node_classes;   // NodeClasses and ComputeClasses, by kind and name.
  std::vector<ProviderObject> node_overlays;  // By name.

  std::vector<Omission> omitted;
  std::vector<ReplicaRange> ranges;  // Of the workloads that follow their load.
  bool has_range = false;            // The peak has other pods than the least counts.

  std::vector<std::string> hooks;  // The Pods and Jobs that run only as tests or hooks, by title.
  // Digests, by title, of the objects that change our estimate and not the bill: WorkloadDefinitions,
  // NodeOverlays, and custom objects with the counts of a written state.
  SortedMap<std::string> assumptions;

  std::vector<Notice> notices;
  SortedMap<std::int64_t> skipped;              // Objects that play no part in a plan, by kind.
  std::int64_t objects = 0;                     // All that were found, skipped ones too.
  std::vector<std::int64_t> objects_by_source;  // Repeats too.
};

// Reads Kubernetes objects as the API server and the workload controllers would leave them. Throws InputError
// for bad input, and Interrupted if asked to stop.
[[nodiscard]] Manifests read_manifests(std::span<const Source> sources, const ReadOptions& options = {});

// Its two stages, for a caller who keeps the objects in order to change them. The first fills the inventory,
// and returns only the counts of objects.
[[nodiscard]] Manifests read_inventory(std::span<const Source> sources, const ReadOptions& options,
                                       Inventory& inventory, Notices& notices);
// Fills in the rest of `out`. It takes pools, Nodes, NodeClaims and attach limits from `infrastructure`, and
// all else from `objects`, which may be the same inventory.
void assemble(const Inventory& infrastructure, const Inventory& objects, Manifests& out, Notices& notices,
              const AssemblyOptions& options);

}  // namespace nodesmith
