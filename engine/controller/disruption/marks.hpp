#pragma once

#include <string>

#include "controller/common/bookings.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::controller {

// Keeps the disrupted taint and the DisruptionReason condition on just the hosts that a command has closed.
// So a command that fails, or whose process ends, is rolled back.
class Marks {
 public:
  Marks(Context& context, const Bookings& bookings);

  void check(const std::string& claim_name) { queue_.add(claim_name); }

 private:
  void reconcile(const std::string& claim_name);

  Context& context_;
  const Bookings& bookings_;
  WorkQueue queue_;
};

}  // namespace nodesmith::controller
