#pragma once

#include "catalog/pool_template.hpp"
#include "document/notices.hpp"
#include "loader/edits/json_edits.hpp"
#include "loader/loaded_objects.hpp"
#include "manifests/manifests.hpp"

namespace nodesmith {

// Adds the pools of GKE's ComputeClasses, and the one that stands in when the input has neither a NodePool
// nor a Node.
void add_implied_pools(Manifests& manifests, const LoadedObjects& input, Notices& notices);

// Fills in what each pool's nodeClassRef leaves out, and gives the pool its NodeClass's label.
void complete_node_class_refs(Manifests& manifests, const LoadedObjects& input, Notices& notices);

[[nodiscard]] Json manifest_of(const PoolTemplate& pool);

}  // namespace nodesmith
