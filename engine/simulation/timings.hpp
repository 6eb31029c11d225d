#pragma once

#include <chrono>

#include "simulation/chance.hpp"

namespace nodesmith::simulation {

// How long the parts of a cluster take. Any may be changed at any time.
struct Timings {
  Span node_ready{std::chrono::seconds(5), std::chrono::seconds(15)};     // From the Node's creation.
  Span startup_taints{std::chrono::seconds(1), std::chrono::seconds(5)};  // From then until they are lifted.
  Span agent_taint;                             // From the Node's creation until an agent taints it.
  Span kubelet_lag;                             // Until a kubelet hears of a change to its own Node.
  Span daemon_pod{Duration(10), Duration(10)};  // Until a DaemonSet acts on a change to a node.
  Span scheduler_bind;                          // From kube-scheduler's choice of a node until its bind.
  Span volume{std::chrono::seconds(2), std::chrono::seconds(2)};     // To provision one.
  Span pod_start{std::chrono::seconds(1), std::chrono::seconds(1)};  // From the bind until it is Ready.
  Span pod_stop{std::chrono::seconds(1), std::chrono::seconds(1)};   // Unless its grace period ends first.
  Span orphaned_pods{std::chrono::seconds(1), std::chrono::seconds(1)};  // They outlive their Node so long.
};

}  // namespace nodesmith::simulation
