#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "cluster/work_queue.hpp"
#include "simulation/component.hpp"
#include "simulation/workloads.hpp"

namespace nodesmith::simulation {

// The DaemonSet controller, and what its pods do to their nodes. A pod is made for a node only once it
// tolerates the node's taints, and is bound only once there is room.
class DaemonSets : Component {
 public:
  DaemonSets(const Component& shared, Workloads& workloads);

  // By the key of a taint: the DaemonSet whose Ready pod lifts it from its node. Nothing else does.
  std::map<std::string, std::string> taint_lifters;

 private:
  void look_at(const std::string& node_name);
  void reconcile(const std::string& node_name);
  void start(const ObjectName& name, const WorkloadObject& daemon_set, const NodeRecord& node);
  void lift_taints(NodeRecord node);

  Workloads& workloads_;
  WorkQueue queue_;
  std::map<std::string, std::map<ObjectName, std::string>> pods_;  // Their keys, by node and DaemonSet.
  std::int64_t made_ = 0;
};

}  // namespace nodesmith::simulation
