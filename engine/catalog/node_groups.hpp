#pragma once

#include <string>
#include <string_view>

#include "catalog/source.hpp"

// What the labels of a node say when no NodePool made it.
namespace nodesmith {

// The name of its EKS, eksctl or kOps node group, or its AKS or GKE node pool. Empty if it has none.
[[nodiscard]] std::string node_group_of(const Labels& labels);

// Karpenter's label if it has that, else what its manager's labels say, else on-demand.
[[nodiscard]] std::string capacity_type_of(const Labels& labels);

// Whose catalog prices the node, by its labels, else its provider id, else its type. For a node group this is
// the source of the NodePools that would replace it. Null if nothing tells.
[[nodiscard]] const CatalogSource* source_of_node(const Labels& labels, std::string_view provider_id);

// Whether Kubernetes, a cloud or an installer sets the label, and not the cluster's owner.
[[nodiscard]] bool is_system_label(std::string_view key);

}  // namespace nodesmith
