#pragma once

#include <functional>
#include <vector>

#include "model/problem.hpp"

namespace nodesmith::disruption {

// Pods that kube-scheduler will place in an order, and on nodes, of its own choosing. All are pending.
struct Contest {
  std::vector<NodeIndex> open;    // The nodes that it may choose.
  std::vector<PodIndex> wave;     // Those that we may evict now.
  std::vector<PodIndex> rivals;   // Those that wait, or are about to.
  std::vector<PodIndex> earlier;  // The rivals that we have evicted. The wave must not cost one its place.
  // Whether the pod may count on the node to stay open. Null: on all.
  std::function<bool(PodIndex pod, NodeIndex node)> counts_on;
  bool wave_is_bound = false;  // It has places of its own, but kube-scheduler may still put it on open nodes.
};

// Some of the wave that are sure of a place wherever the others land. If that is not all, ask again: those
// that stay change what the rules allow.
[[nodiscard]] std::vector<PodIndex> sure_of_a_place(const Problem& problem, Contest contest);

}  // namespace nodesmith::disruption
