#pragma once

#include "solver/feasibility/replay.hpp"

namespace nodesmith::solver {

// The packers only count devices. On a node where it matters which pod gets its devices first, as with MIG
// partitions, this lets its steps change places, so that as many pods as possible get theirs.
void order_for_devices(const Compiled& compiled, ProposedPlan& proposal);

}  // namespace nodesmith::solver
