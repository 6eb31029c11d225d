#pragma once

#include <string>
#include <unordered_map>

#include "document/notices.hpp"
#include "manifests/manifests.hpp"
#include "manifests/objects/inventory.hpp"

namespace nodesmith {

// PreferNoSchedule: the controller keeps new pods off a node that scale-downs are to empty. It is meant for
// kube-scheduler alone, and no plan should buy a node to honour it.
inline constexpr std::string_view kEmptyingTaint = "nodesmith.io/emptying";

// By any name under which a pod may be bound.
using NodesByName = std::unordered_map<std::string, NodeIndex>;

// Whether Kubernetes or a provisioner lifts the taint when a node has started.
[[nodiscard]] bool is_ephemeral(const Taint& taint);

// A Node and its NodeClaim as scheduling sees them. One of the two may be null.
[[nodiscard]] Node join_node(const NodeObject* node, const NodeObject* node_claim,
                             const Inventory& inventory);

// Joins Nodes with their NodeClaims and CSINodes into out.problem.nodes and out.node_locations.
NodesByName assemble_nodes(const Inventory& inventory, Manifests& out, Notices& notices);

}  // namespace nodesmith
