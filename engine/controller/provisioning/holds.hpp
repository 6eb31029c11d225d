#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "cluster/work_queue.hpp"
#include "controller/provisioning/demands.hpp"

namespace nodesmith::controller {

// Keeps the holding taint on just the nodes that need it. No manifest tolerates that taint by name, so it
// gives way to whatever a node or a pod could not do without: a DaemonSet that the node waits for, and a pod
// that only kube-scheduler can place.
class Holds {
 public:
  // `on_settled` is called when a held node may have begun to take binds.
  Holds(Context& context, Nominations& nominations, std::function<void()> on_settled);

  // Adds and lifts taints. Returns when time alone will call for that again.
  std::optional<Time> update(const Demands& demands);
  [[nodiscard]] bool takes_binds(const Host& host) const;
  void note_bind(const std::string& node_name);
  void report_expiry(const Host& host);
  [[nodiscard]] bool empty() const { return holds_.empty(); }

 private:
  struct Hold {
    std::optional<Time> usable_since;  // Its deadline counts from here.
    Time binds_from;
    Time last_bind;
  };

  void note_node(const NodeRecord* before, const NodeRecord& node);
  // `hold` is null if the node has no such taint.
  [[nodiscard]] bool needs_hold(const Host& host, Hold* hold, const Demands& demands);
  [[nodiscard]] bool needs_hold_for_plan(const Host& host, const Hold& hold, const Demands& demands);
  [[nodiscard]] bool keeps_daemon_off(const NodeRecord& node) const;
  [[nodiscard]] bool would_tempt(const NodeRecord& node, const Demands& demands) const;
  [[nodiscard]] bool is_before(Time time);
  void write(const std::string& node_name);

  Context& context_;
  Nominations& nominations_;
  std::function<void()> on_settled_;
  WorkQueue writes_;
  std::map<std::string, Hold> holds_;  // By node: those that have the taint.
  std::set<std::string> to_hold_;
  std::set<std::string>
      to_release_;  // There is no going back: the taint may be gone before the cache shows it.
  std::optional<Time> next_update_;
};

}  // namespace nodesmith::controller
