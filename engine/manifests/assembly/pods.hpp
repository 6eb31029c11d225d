#pragma once

#include "document/notices.hpp"
#include "document/source.hpp"
#include "manifests/assembly/nodes.hpp"
#include "manifests/objects/inventory.hpp"
#include "model/problem.hpp"

// The second half of assembly, after nodes.hpp. It plays the workload controllers and the API server, with
// the help of Ownership, Admission and VolumeClaims.
namespace nodesmith {

// Fills in the problem's pods, shapes, workloads and daemons: the input's own pods, then the replicas that
// its workloads lack, then its buffers.
void assemble_pods(const Inventory& inventory, const NodesByName& nodes, Problem& problem, Notices& notices,
                   const ReadControl* control);

}  // namespace nodesmith
