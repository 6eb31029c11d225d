#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "base/clock.hpp"

namespace nodesmith::simulation {

// Jumps from one task to the next.
class VirtualClock : public Clock {
 public:
  explicit VirtualClock(Time start) : now_(start) {}

  [[nodiscard]] Time now() const override { return now_; }
  void after(Duration delay, std::function<void()> task) override {
    tasks_.emplace(std::pair(now_ + std::max(delay, Duration::zero()), ++added_), std::move(task));
  }

  void run_until(Time end) {
    while (!tasks_.empty() && tasks_.begin()->first.first <= end) run_next();
    now_ = std::max(now_, end);
  }

  // Runs one task. If none is due before `end`, it goes on to that time and returns false.
  bool run_next_before(Time end) {
    const bool is_due = !tasks_.empty() && tasks_.begin()->first.first < end;
    if (is_due) {
      run_next();
    } else {
      now_ = std::max(now_, end);
    }
    return is_due;
  }

 private:
  void run_next() {
    const auto next = tasks_.extract(tasks_.begin());
    now_ = next.key().first;
    next.mapped()();
  }

  Time now_;
  std::uint64_t added_ = 0;
  std::map<std::pair<Time, std::uint64_t>, std::function<void()>> tasks_;
};

}  // namespace nodesmith::simulation
