#pragma once

#include <vector>

#include "catalog/pool_template.hpp"
#include "document/notices.hpp"
#include "manifests/manifests.hpp"

// GKE's ComputeClasses as NodePools: one for each priority, with weights in their order.
namespace nodesmith::gce {

// Those of the input's classes, and of the built-in ones that its pods select. Throws InputError.
[[nodiscard]] std::vector<PoolTemplate> compute_class_pools(const Manifests& manifests, Notices& notices);

// As GKE does on admission: a pod that selects a class, or Arm, tolerates the taint of such nodes. It does
// nothing unless the problem is of a GKE cluster.
void add_gke_tolerations(Problem& problem);

[[nodiscard]] Taint gpu_taint();

// Whether GKE made the node for the ComputeClass that the pool stands for.
[[nodiscard]] bool is_of_compute_class(const Node& node, const NodePool& pool);

}  // namespace nodesmith::gce
