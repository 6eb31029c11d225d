#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "controller/common/outlook.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::controller {

// Makes bookings come true, or gives them up: binds pods to held nodes, lifts the holds, and keeps the
// deadlines.
class Binder {
 public:
  // `replan` is called when pods have lost their slots.
  Binder(Context& context, Launcher& launcher, Bookings& bookings, Outlook& outlook,
         std::function<void()> replan);

  // Once the context is stopping: calls `done` when no node is held any more.
  void release_all(std::function<void()> done);

 private:
  // The pods of one spec that need a place.
  struct Demand {
    PodPtr waiting;  // One of those that have no node, if any.
    bool leaving = false;
  };
  using Demands = std::unordered_map<const PodSpec*, Demand>;

  struct Hold {
    Time since;
    bool started = false;  // `since` is when the node finished starting.
    Time last_bind;
  };

  void wake(Duration delay);
  void note_node(const NodeRecord& node);
  void note_bind(const std::string& node);
  void tend();

  [[nodiscard]] Demands demands() const;
  void drop_unwanted(const Demands& wanted);
  void drop_overdue();
  [[nodiscard]] Time deadline_of(const Host& host, const Booking& booking, bool batch_is_starting);

  [[nodiscard]] bool takes_binds(const Host& host) const;
  void bind_what_is_legal(const Demands& wanted);
  void bind(const PodPtr& pod, const std::string& node, int attempt);

  [[nodiscard]] bool would_tempt(const NodeRecord& node, const Demands& wanted);
  [[nodiscard]] bool needs_hold(const Host& host, const Demands& wanted);
  void set_hold(const std::string& node_name);

  Context& context_;
  Launcher& launcher_;
  Bookings& bookings_;
  Outlook& outlook_;
  std::function<void()> replan_;
  bool has_news_ = true;            // Something may let a pod be bound that the last round could not.
  std::set<std::string> expected_;  // Of its binds: the pod's uid, and the node.
  WorkQueue rounds_;
  WorkQueue taints_;

  std::map<std::string, Hold> holds_;  // By node: those that have the taint.
  std::set<std::string>
      to_release_;  // There is no going back: the taint may be gone before the cache shows it.
  std::map<std::string, Time> started_;  // By booked host: when it was first seen to have started.
  std::function<void()> released_;
};

}  // namespace nodesmith::controller
