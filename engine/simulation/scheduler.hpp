#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cluster/snapshot.hpp"
#include "cluster/work_queue.hpp"
#include "model/plan.hpp"
#include "simulation/component.hpp"
#include "simulation/volumes.hpp"

namespace nodesmith::simulation {

// Runs the model of kube-scheduler on waiting pods: at once on new ones, and on the others when a change may
// help. As the real one does, it preempts for a pod that fits nowhere, and binds a pod to the node that it
// has chosen without looking again, however long the pod's volumes took.
class Scheduler : Component {
 public:
  explicit Scheduler(const Component& shared);

  std::function<void(const PodRecord& preemptor, const PodRecord& victim)> on_preemption;
  // If it gives a plan for the snapshot's pending pods, that takes the place of the model's choices.
  std::function<std::optional<Plan>(const Snapshot&)> custom_plan;

  // The cluster as it sees it: Nodes only, with every taint, and no room kept for DaemonSets.
  [[nodiscard]] Snapshot view(const HostTest& is_offered) const;

 private:
  void retry_soon();
  void run();
  [[nodiscard]] bool may_take_any(const NodeRecord& node, const std::vector<const PodShape*>& shapes) const;
  // The node whose room is kept for the unbound pod, if any.
  [[nodiscard]] std::string reserved_node(const PodRecord& pod) const;
  // Both return the pods that found no node.
  std::vector<PodPtr> schedule(const std::vector<const PodShape*>& shapes);
  std::vector<PodPtr> follow(const Plan& plan, const Snapshot& snapshot,
                             const std::vector<PodIndex>& waiting);
  void assume(const PodRecord& pod, const std::string& node_name);
  void preempt_for(std::vector<PodPtr> pods);
  void mark_unschedulable(const PodRecord& pod, const std::string& nominated_node);

  Volumes volumes_;
  WorkQueue queue_;
  int unschedulable_ = 0;  // Pods.
  int tries_ = 0;          // Since a pod last came.
  Time next_try_;
};

}  // namespace nodesmith::simulation
