#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Finds the nodes that are too full for a DaemonSet which came, or grew, after they were launched.
class WaitingDaemons {
 public:
  explicit WaitingDaemons(Context& context) : context_(context) {}

  // The DaemonSets, as `namespace/name`, by host. Warns of each pod that waits so.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> by_host();
  // Whether time alone may add to that.
  [[nodiscard]] bool expects_more() const { return expects_more_; }

 private:
  struct DaemonWait {
    Time first;
    Time last;
  };

  Context& context_;
  std::map<std::string, DaemonWait> waits_;  // By DaemonSet.
  bool expects_more_ = false;
};

}  // namespace nodesmith::controller
