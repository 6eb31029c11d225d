#pragma once

#include <chrono>
#include <optional>

#include "model/options.hpp"

namespace nodesmith::solver {

// The caller's deadline and stop request, and the progress that it may watch. The clock starts at
// construction.
class Deadline {
 public:
  explicit Deadline(const SolveOptions& options)
      : control_(options.control), limit_(options.time_limit_seconds) {}

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  [[nodiscard]] bool has_time_limit() const { return limit_.has_value(); }
  [[nodiscard]] double seconds_left() const { return limit_.value_or(0) - elapsed(); }
  [[nodiscard]] bool stop_requested() const { return control_ != nullptr && control_->stop; }

  // Whether work that only improves a valid plan must end.
  [[nodiscard]] bool is_over() const { return stop_requested() || (limit_ && seconds_left() <= 0); }
  // For work without which there is no plan.
  void throw_if_stopped() const {
    if (stop_requested()) throw Interrupted();
  }

  // A deadline that ends this many seconds from now.
  [[nodiscard]] Deadline ending_in(double seconds) const {
    Deadline shorter = *this;
    shorter.limit_ = elapsed() + seconds;
    return shorter;
  }

  void enter(SolveControl::Phase phase) const {
    if (control_ != nullptr) control_->phase = phase;
  }
  void report_placed(std::int64_t pods) const {
    if (control_ != nullptr) control_->pods_placed = pods;
  }
  void report_cost(double cost) const {
    if (control_ != nullptr) control_->best_cost = cost;
  }

 private:
  using Clock = std::chrono::steady_clock;

  SolveControl* control_;
  std::optional<double> limit_;
  Clock::time_point start_ = Clock::now();
};

// For work after the first complete plan, which a stop request must not lose.
void unless_stopped(const auto& work) {
  try {
    work();
  } catch (const Interrupted&) {
    return;
  }
}

}  // namespace nodesmith::solver
