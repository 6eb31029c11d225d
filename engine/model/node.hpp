#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog.hpp"
#include "model/disruption.hpp"
#include "model/labels.hpp"
#include "model/requirements.hpp"
#include "model/resources.hpp"
#include "model/taints.hpp"

namespace nodesmith {

struct NodeClassRef {
  std::string group;
  std::string kind;
  std::string name;

  bool operator==(const NodeClassRef&) const = default;
};

// `karpenter.kwok.sh/kwoknodeclass`: the label that names a node's NodeClass.
[[nodiscard]] std::string node_class_label(const NodeClassRef& ref);

struct NodePool {
  std::string name;
  int weight = 0;
  // Everything that the pool says of its nodes' labels: its requirements, its template's labels, its own
  // name, its NodeClass's label, and `registered` and `initialized`. A key that only the pool speaks of, and
  // with `NotIn`, may be left off a node.
  Requirements requirements;
  SortedMap<int> min_values;
  std::vector<Taint> taints;
  std::vector<Taint> startup_taints;
  Resources limits;             // On the summed capacity of its nodes, and on `nodes`.
  std::optional<int> replicas;  // A static pool has this many nodes whatever the demand.
  NodeClassRef node_class;
  std::shared_ptr<const Catalog>
      catalog;  // With its NodeClass and overlays applied. Never null when solving.
  DisruptionPolicy disruption;
};

// A Node, or a launched NodeClaim that stands for one.
struct Node {
  std::string name;
  Labels labels;  // With a hostname, and with the stable key of each deprecated one.
  std::vector<Taint>
      taints;  // Those that will last: a cordon is one, a starting node's startup taints are not.
  Resources capacity;
  Resources allocatable;
  SortedMap<Amount> attach_limits;  // By CSI driver.
  std::string pool;                 // Empty if unmanaged.
  bool initialized = true;
  bool deleting = false;        // Takes no pods and counts against no limit.
  std::optional<double> price;  // An hour, if a catalog has it.
  bool ready = true;
  bool do_not_disrupt = false;
  // The DaemonSets, as `namespace/name`, that have made a pod for it which kube-scheduler has not bound.
  std::vector<std::string> pending_daemons;
  std::string node_group;  // The cloud's or an installer's, if that made it and no NodePool did.
  std::string price_note;  // That of the catalog that priced it.
  bool price_is_estimate = false;
  Surcharges surcharges;
  bool scale_down_disabled = false;          // The annotation, which protects it only in a node group.
  std::shared_ptr<const DeviceSet> devices;  // Null if it has none.
  std::vector<DeviceAllocation> allocations;
};

}  // namespace nodesmith
