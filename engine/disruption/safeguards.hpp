#pragma once

namespace nodesmith::disruption {

// How carefully nodes are emptied. The promises of docs/controller.md rest on all of these, so only a policy
// that serves as a baseline does without any.
struct Safeguards {
  // A pod is evicted only once its successor has a place, and its node stays until that one is Ready.
  // Otherwise a node is deleted with its pods, as soon as its replacements have started.
  bool waits_for_successors = true;
  // Jobs' pods and pods without an owner keep their node, and no pod moves to a GPU with less memory.
  bool spares_work = true;
  // Each part of a move must pay for itself, and pools between which no pod crosses have separate moves.
  bool judges_parts = true;
  // Pods that tolerate the disrupted taint are evicted too, and so their PodDisruptionBudgets count.
  bool evicts_tolerant_pods = true;
  // A node that is about to expire, or is too full for a DaemonSet, is replaced as a drifted one is.
  bool renews_nodes = true;
  // A pool that keeps failing is paused, and a node that is dead or stuck takes no pods and holds up no
  // other.
  bool contains_failures = true;
};

inline constexpr Safeguards kNoSafeguards{false, false, false, false, false, false};

}  // namespace nodesmith::disruption
