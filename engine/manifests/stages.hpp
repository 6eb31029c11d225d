#pragma once

#include <span>

#include "document/notices.hpp"
#include "manifests/manifests.hpp"
#include "manifests/objects/inventory.hpp"

// The two halves of read_manifests(), for a caller who keeps the objects in order to change them.
namespace nodesmith {

// Fills the inventory, and gives only the counts of objects.
[[nodiscard]] Manifests read_inventory(std::span<const Source> sources, const ReadOptions& options,
                                       Inventory& inventory, Notices& notices);

// Fills in the rest of `out`. Of `machines` it reads only pools, nodes, NodeClaims and attach limits, and all
// else of `objects`, which may be the same inventory.
void assemble(const Inventory& infrastructure, const Inventory& objects, Manifests& out, Notices& notices,
              const ReadControl* control);

}  // namespace nodesmith
