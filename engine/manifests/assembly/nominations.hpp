#pragma once

#include <string>
#include <vector>

#include "model/problem.hpp"

namespace nodesmith {

struct NominatedPod {
  PodIndex pod = kNone;  // Pending, and with eviction terms.
  NodeIndex node = kNone;
};

// Puts each pod on the node that kube-scheduler has nominated for it, if it will fit there once the
// terminating pods have gone. Otherwise the nomination is out of date, and the pod stays pending.
void place_nominated_pods(Problem& problem, std::vector<NominatedPod> nominations);

// The node that a DaemonSet made a pod for, or nothing.
[[nodiscard]] std::string target_node_of(const PodShape& daemon_pod);

}  // namespace nodesmith
