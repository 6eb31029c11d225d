#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "world/clock.hpp"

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
    while (!tasks_.empty() && tasks_.begin()->first.first <= end) {
      const auto next = tasks_.extract(tasks_.begin());
      now_ = next.key().first;
      next.mapped()();
    }
    now_ = std::max(now_, end);
  }

 private:
  Time now_;
  std::uint64_t added_ = 0;
  std::map<std::pair<Time, std::uint64_t>, std::function<void()>> tasks_;
};

}  // namespace nodesmith::simulation
