#pragma once

#include "document/notices.hpp"
#include "manifests/manifests.hpp"

namespace nodesmith {

// Adds the pool that stands in when the input has neither a NodePool nor a Node.
void add_default_pool(Manifests& manifests, bool with_catalog_file, Notices& notices);

// Fills in what each pool's nodeClassRef leaves out, and gives the pool its NodeClass's label.
void complete_node_class_refs(Manifests& manifests, bool with_catalog_file, Notices& notices);

// The NodeClass of a node whose pool is not in the input, as far as its labels tell. The kind is empty if
// they do not.
[[nodiscard]] NodeClassRef node_class_of(const Node& node);

// The JSON of each pool, the default one too.
[[nodiscard]] std::vector<std::string> pool_manifests(const Manifests& manifests, bool with_catalog_file);

}  // namespace nodesmith
