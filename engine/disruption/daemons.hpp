#pragma once

#include <vector>

#include "model/problem.hpp"

namespace nodesmith::disruption {

// A daemon that should run on a node, but neither fits there nor could preempt its way in.
struct UnschedulableDaemon {
  NodeIndex node = kNone;
  Index daemon = kNone;
  bool is_pending = false;  // Its pod is known to wait, as Node::pending_daemons says.
};

[[nodiscard]] std::vector<UnschedulableDaemon> unschedulable_daemons(const Problem& problem);

// Those for which such a pod waits, in order. Only another node for their pods helps.
[[nodiscard]] std::vector<NodeIndex> nodes_too_full_for_daemons(const Problem& problem);

}  // namespace nodesmith::disruption
