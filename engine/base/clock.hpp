#pragma once

#include <functional>

#include "base/time.hpp"

namespace nodesmith {

// Real or virtual time. One thread runs all tasks and all callbacks of a Cluster or Provider, one at a time.
class Clock {
 public:
  virtual ~Clock() = default;

  [[nodiscard]] virtual Time now() const = 0;
  // Never runs the task before returning. Tasks that are due together run in the order of these calls.
  virtual void after(Duration delay, std::function<void()> task) = 0;
};

}  // namespace nodesmith
