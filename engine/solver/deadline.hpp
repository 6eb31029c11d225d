#pragma once

#include <chrono>
#include <optional>

#include "model/options.hpp"

namespace nodesmith::solver {

// The caller's deadline and stop request, and the progress that it may watch. The clock starts at
// construction.
class Deadline {
 public:
  // Once `outer` is over, the work is abandoned as if it had been stopped.
  explicit Deadline(const SolveOptions& options, const Deadline* outer = nullptr)
      : control_(options.control), outer_(outer), limit_(options.time_limit_seconds) {}

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  [[nodiscard]] bool has_time_limit() const { return limit_.has_value(); }
  [[nodiscard]] double seconds_left() const { return limit_.value_or(0) - elapsed(); }
  [[nodiscard]] bool stop_requested() const { return control_ != nullptr && control_->stop; }

  [[nodiscard]] bool is_abandoned() const {
    return stop_requested() || (outer_ != nullptr && outer_->is_over());
  }
  // Whether work that only improves a valid plan must end.
  [[nodiscard]] bool is_over() const { return is_abandoned() || (limit_ && seconds_left() <= 0); }
  // For work without which there is no plan.
  void throw_if_stopped() const {
    if (is_abandoned()) throw Interrupted();
  }

  // A deadline that ends this many seconds from now.
  [[nodiscard]] Deadline ending_in(double seconds) const {
    Deadline shorter = *this;
    shorter.limit_ = elapsed() + seconds;
    return shorter;
  }

  // One that is over only if this one is abandoned.
  [[nodiscard]] Deadline untimed() const {
    Deadline endless = *this;
    endless.limit_.reset();
    return endless;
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
  const Deadline* outer_;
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
