#pragma once

#include <chrono>

#include "base/random.hpp"

namespace nodesmith::simulation {

// How long the parts of a cluster take. Any may be changed at any time.
struct Timings {
  using Seconds = std::chrono::seconds;

  DurationRange node_ready{Seconds(5), Seconds(15)};     // From the Node's creation.
  DurationRange startup_taints{Seconds(1), Seconds(5)};  // From then until they are lifted.
  DurationRange agent_taint;                             // From the Node's creation until an agent taints it.
  DurationRange kubelet_lag;                             // Until a kubelet hears of a change to its own Node.
  DurationRange daemon_pod{Duration(10), Duration(10)};  // Until a DaemonSet acts on a change to a node.
  DurationRange scheduler_bind;                          // From kube-scheduler's choice until its bind.
  DurationRange volume{Seconds(2), Seconds(2)};          // To provision one.
  DurationRange pod_start{Seconds(1), Seconds(1)};       // From the bind until it is Ready.
  DurationRange pod_stop{Seconds(1), Seconds(1)};        // Unless its grace period ends first.
  DurationRange orphaned_pods{Seconds(1), Seconds(1)};   // They outlive their Node so long.
};

}  // namespace nodesmith::simulation
