#pragma once

#include <chrono>

#include "base/random.hpp"

namespace nodesmith::simulation {

// How long the parts of a cluster take. Any may be changed at any time.
struct Timings {
  DurationRange node_ready{std::chrono::seconds(5), std::chrono::seconds(15)};  // From the Node's creation.
  DurationRange startup_taints{std::chrono::seconds(1),
                               std::chrono::seconds(5)};  // From then until they are lifted.
  DurationRange agent_taint;                             // From the Node's creation until an agent taints it.
  DurationRange kubelet_lag;                             // Until a kubelet hears of a change to its own Node.
  DurationRange daemon_pod{Duration(10), Duration(10)};  // Until a DaemonSet acts on a change to a node.
  DurationRange scheduler_bind;  // From kube-scheduler's choice of a node until its bind.
  DurationRange volume{std::chrono::seconds(2), std::chrono::seconds(2)};  // To provision one.
  DurationRange pod_start{std::chrono::seconds(1),
                          std::chrono::seconds(1)};  // From the bind until it is Ready.
  DurationRange pod_stop{std::chrono::seconds(1),
                         std::chrono::seconds(1)};  // Unless its grace period ends first.
  DurationRange orphaned_pods{std::chrono::seconds(1),
                              std::chrono::seconds(1)};  // They outlive their Node so long.
};

}  // namespace nodesmith::simulation
