#pragma once

#include <string>

#include "cluster/work_queue.hpp"
#include "controller/provisioning/provisioner.hpp"
#include "controller/state/nominations.hpp"
#include "controller/state/pool_catalogs.hpp"

namespace nodesmith::controller {

// Says on each NodeOverlay whether it applies, and on each CapacityBuffer whether its room is there.
class CustomStatus {
 public:
  CustomStatus(Context& context, PoolCatalogs& catalogs, Provisioner& provisioner);

 private:
  void reconcile_overlay(const std::string& name);
  void reconcile_buffer(const std::string& key);

  Context& context_;
  PoolCatalogs& catalogs_;
  Provisioner& provisioner_;
  WorkQueue overlays_;
  WorkQueue buffers_;
};

}  // namespace nodesmith::controller
