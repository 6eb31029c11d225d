#pragma once

#include "document/notices.hpp"
#include "manifests/objects/inventory.hpp"

namespace nodesmith {

// Raises the requests of each running pod to what its PodMetrics say that it uses. Packed by its requests
// alone, such a cluster would look cheaper than any on which it can run.
void count_use(Problem& problem, const Inventory& objects, Notices& notices);

}  // namespace nodesmith
