#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "controller/provisioning/holds.hpp"

namespace nodesmith::controller {

// Makes nominations come true. kube-scheduler would fill nodes its own way and lose most of a tight plan's
// saving, so a node with nominations is held by a taint, and this binds its pods there as soon as their rules
// allow. A nomination that is not filled by its deadline is withdrawn, and its pods are planned again.
class Binder {
 public:
  explicit Binder(Dependencies& deps);

  // Once the context is stopping: calls `done` when no node is held any more.
  void release_all(std::function<void()> done);

 private:
  void wake(Duration delay);
  void tend();
  void drop_unwanted(const Demands& demands);
  void drop_unused(const Demands& demands);
  void drop_overdue();
  // Returns whether the host's nominations are to be withdrawn.
  [[nodiscard]] bool has_waited_for_start(const Host& host);
  [[nodiscard]] Time deadline_of(const Host& host, const NominatedHost& nominated, bool batch_is_starting);
  void bind_what_is_legal(const Demands& demands);
  void bind(const PodPtr& pod, const std::string& node, int attempt);

  Dependencies& deps_;
  Context& context_;
  Nominations& nominations_;
  bool has_news_ = true;            // Something may let a pod be bound that the last round could not.
  std::set<std::string> expected_;  // Of its binds: the pod's uid, and the node.
  WorkQueue rounds_;
  Time next_round_;
  Holds holds_;
  std::map<std::string, Time> started_;  // By nominated host: when it was first seen to have started.
  std::function<void()> released_;
};

}  // namespace nodesmith::controller
