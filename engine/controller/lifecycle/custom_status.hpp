#pragma once

#include <string>

#include "controller/common/bookings.hpp"
#include "controller/common/supply.hpp"
#include "controller/provisioning/provisioner.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::controller {

// Says on each NodeOverlay whether it applies, and on each CapacityBuffer whether its room is there.
class CustomStatus {
 public:
  CustomStatus(Context& context, Supply& supply, Provisioner& provisioner);

 private:
  void reconcile_overlay(const std::string& name);
  void reconcile_buffer(const std::string& key);

  Context& context_;
  Supply& supply_;
  Provisioner& provisioner_;
  WorkQueue overlays_;
  WorkQueue buffers_;
};

}  // namespace nodesmith::controller
