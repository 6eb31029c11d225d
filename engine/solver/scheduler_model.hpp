#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/random.hpp"
#include "model/problem.hpp"
#include "solver/placer.hpp"

namespace nodesmith {

// kube-scheduler with its default profile: its filters exactly, its scores closely, and no preemption. The
// problem's daemons stand for DaemonSet pods that are yet to land.
class SchedulerModel {
 public:
  // All nodes start open. The seed breaks ties, which kube-scheduler does at random.
  SchedulerModel(Problem problem, std::uint64_t seed);

  // A closed node takes no pod, as if it had a taint that none tolerates.
  void set_open(NodeIndex node, bool open) { hosts_[node].open = open; }

  // Places a pending pod and returns its node, or kNone.
  NodeIndex schedule(PodIndex pod);
  // Tries the pods in this order, and again for as long as one more finds a node. Returns those that do not.
  std::vector<PodIndex> schedule_all(std::vector<PodIndex> pods);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  // Where a pod runs or was placed; kNone while it waits.
  [[nodiscard]] NodeIndex node_of(PodIndex pod) const { return node_of_[pod]; }

 private:
  struct NodeAllocation {
    bool open = true;
    Index zone = 0;
    double cpu = 0;  // Allocatable.
    double memory = 0;
    double used_cpu = 0;
    double used_memory = 0;
  };
  struct FeasibleNode {
    NodeIndex node = kNone;
    double penalty = 0;
    double crowding = 0;
  };

  [[nodiscard]] std::vector<FeasibleNode> feasible_nodes(PodIndex pod);
  void add_crowding(const PodShape& shape, std::span<FeasibleNode> candidates) const;
  void count(PodIndex pod, NodeIndex node);

  Problem problem_;
  Placer placer_;
  Random random_;
  std::vector<NodeAllocation> hosts_;
  Index zones_ = 0;
  NodeIndex next_start_ = 0;
  std::vector<NodeIndex> node_of_;
  // Pods by workload and by node, or by zone after the nodes.
  std::unordered_map<std::uint64_t, int> replicas_;
};

}  // namespace nodesmith
