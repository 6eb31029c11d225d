#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cluster/snapshot.hpp"
#include "simulation/component.hpp"
#include "simulation/daemon_sets.hpp"

namespace nodesmith::simulation {

// What happens on nodes: they turn Ready, their startup taints go, and pods are admitted, start and stop.
class Kubelets : Component {
 public:
  Kubelets(const Component& shared, const DaemonSets& daemon_sets);

  // Each is asked about every new Node: whether it never turns Ready,
  std::function<bool(const NodeRecord&)> never_ready;
  // and which taints an agent puts on it, though no pool declares them.
  std::function<std::vector<Taint>(const NodeRecord&)> agent_taints;
  // With the reason that a kubelet gives.
  std::function<void(const PodRecord&, const std::string&)> on_refusal;

  // The node stops reporting, for good.
  void silence(const std::string& node_name);

 private:
  void on_node(const NodeRecord* before, const NodeRecord* after);
  void on_new_node(const NodeRecord& node);
  void on_pod(const PodRecord* before, const PodRecord* after);
  void start(const PodRecord& pod);
  [[nodiscard]] std::string reason_to_refuse(const PodRecord& pod) const;
  // Each does nothing if, by then, the object has gone or its node is silent.
  void change_later(const NodeRecord& node, Duration delay, std::function<void(NodeRecord&)> change);
  void change_later(const PodRecord& pod, Duration delay, std::function<void(PodRecord&)> change);
  void lift_startup_taints(NodeRecord& node) const;
  [[nodiscard]] bool is_running(const std::string& node_name) const;

  const DaemonSets& daemon_sets_;
  std::map<std::string, NodePtr> known_;  // Each kubelet's own Node, as it has last heard of it.
};

}  // namespace nodesmith::simulation
