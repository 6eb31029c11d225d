#pragma once

#include <string>
#include <unordered_map>

#include "simulation/api_server.hpp"
#include "simulation/chance.hpp"
#include "world/snapshot.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::simulation {

// Runs the model of kube-scheduler on waiting pods: at once on new ones, and on the others when a change may
// help.
class Scheduler {
 public:
  Scheduler(ApiServer& server, Clock& clock, Chance& chance, Shapes& shapes);

 private:
  void retry_soon();
  void run();
  void count(const PodRecord* pod, int times);
  [[nodiscard]] bool may_take_any(const NodeRecord& node, const std::vector<const PodShape*>& shapes) const;
  void mark_unschedulable(const PodRecord& pod);

  ApiServer& server_;
  Clock& clock_;
  Chance& chance_;
  Shapes& shapes_;
  WorkQueue queue_;
  int unschedulable_ = 0;  // Pods.
  int tries_ = 0;          // Since a pod last came.
  Time next_try_;
  std::unordered_map<std::string, Resources> used_;  // By node.
};

// The cluster as kube-scheduler sees it: Nodes only, with every taint, and no room kept for DaemonSets.
[[nodiscard]] Snapshot literal_snapshot(const Cache& state, Shapes& shapes,
                                        const HostTest& is_offered = nullptr);

}  // namespace nodesmith::simulation
