#pragma once

#include <string>

#include "cluster/work_queue.hpp"
#include "controller/state/nominations.hpp"

namespace nodesmith::controller {

// Keeps the taints, labels, annotations and conditions of a disruption on just the hosts that it is at work
// on. So a command that fails, or whose process ends, is rolled back.
class Marks {
 public:
  Marks(Context& context, const Bookings& bookings);

  void check(const std::string& claim_name) { queue_.add(claim_name); }

 private:
  void reconcile(const std::string& claim_name);
  [[nodiscard]] NodeRecord marked(const Host& host, const Bookings::Closure* closure) const;

  Context& context_;
  const Bookings& bookings_;
  WorkQueue queue_;
};

}  // namespace nodesmith::controller
