#pragma once

#include <span>
#include <vector>

#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith::disruption {

// The difference between a problem and a later state of its cluster.
struct NetChange {
  std::vector<NodeIndex> removed;       // Nodes of the problem, in the order in which they were given up.
  std::vector<NewNode> launched;        // Without pods. They are numbered on from the problem's nodes.
  std::vector<NodeIndex> destination;   // By pod; kNone if it stays as it is.
  std::vector<PodIndex> pending_order;  // Of the pods that were pending: as the solver placed them.
};

// A cluster as moves leave it. Its nodes, pods and shapes are in an order that owes nothing to their names or
// their history, so that a search finds the same in it as in that cluster read from a file.
class ConsolidationState {
 public:
  // `plan` places the pending pods, with an order. Those that it leaves out are dropped.
  ConsolidationState(const Problem& original, const Plan& plan);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  // In the original, or from there on for a node that was launched since.
  [[nodiscard]] NodeIndex origin_of(NodeIndex node) const { return node_origins_[node]; }

  [[nodiscard]] bool is_launched(NodeIndex node) const { return origin_of(node) >= original_->nodes.size(); }
  // `plan` is for problem(), and places the pods of the removed nodes.
  void apply(std::span<const NodeIndex> removed, const Plan& plan);

  [[nodiscard]] NetChange change() const;

 private:
  void sort_shapes();
  void sort_nodes_and_pods(const std::vector<bool>& is_removed);

  const Problem* original_;
  Problem problem_;
  std::vector<NodeIndex> node_origins_;
  std::vector<PodIndex> pod_origins_;   // kNone for the daemon pods of launched nodes.
  std::vector<ShapeIndex> successors_;  // By pod of the original: its shape once it has moved.
  ShapeIndex first_daemon_shape_ = 0;
  std::vector<PodIndex> pending_order_;
  std::vector<NodeIndex> removed_;
  std::vector<NewNode> launched_;
};

// Adds a new node, with its daemon pods. Their shapes are those from `first_daemon_shape` on.
void add_started_node(Problem& problem, const NewNode& node, ShapeIndex first_daemon_shape);
// Adds a shape for each daemon, and returns the first.
ShapeIndex add_daemon_shapes(Problem& problem);

}  // namespace nodesmith::disruption
