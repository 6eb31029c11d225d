#pragma once

#include <set>
#include <string>

#include "controller/state/dependencies.hpp"

namespace nodesmith::controller {

// Pods that might be evicted together.
struct Wave {
  std::vector<PodPtr> pods;
  std::set<std::string> uids;
  bool is_bound = false;  // We bind their successors. Otherwise kube-scheduler places them.
  // If a pod with one of these keys has no place, its nominations are given up: a spread that has shifted
  // since the plan may refuse them for good.
  std::set<ReplicaKey> to_replan;
};

// Those of the wave that would find a place right now if just they were evicted. Pods that wait already, and
// the successors of earlier waves, come first.
[[nodiscard]] std::set<std::string> pods_with_places(Dependencies& deps, Wave wave);

}  // namespace nodesmith::controller
