#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "cluster/api.hpp"

namespace nodesmith {

// Doubles from `least` with each failure after the first, up to `most`.
[[nodiscard]] Duration back_off(int failures, Duration least, Duration most);

// Runs a reconciler for one key at a time, and never while a call that it made for that key is unanswered.
class WorkQueue {
 public:
  WorkQueue(Clock& clock, std::function<void(const std::string&)> reconcile)
      : clock_(clock), reconcile_(std::move(reconcile)) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;

  // Of several times, only the earliest is kept, so each run must ask again for the next that it needs.
  void add(const std::string& key, Duration delay = {});
  void add_at(const std::string& key, Time time) { add(key, time - clock_.now()); }

  // For a call of the reconciler. When it is answered, the key runs again: after `pause`, or later if it
  // failed.
  [[nodiscard]] Cluster::Done then(const std::string& key, Duration pause = {});

 private:
  struct Work {
    std::optional<Time> due;
    int calls = 0;
    int failures = 0;
    int busy_runs = 0;    // In a row, each of which made a call.
    bool missed = false;  // It fell due during a call.
  };

  void run(const std::string& key, Time due);

  Clock& clock_;
  std::function<void(const std::string&)> reconcile_;
  std::map<std::string, Work> work_;
};

}  // namespace nodesmith
