#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/cloud.hpp"

namespace nodesmith::gce {

// What Compute Engine says of a predefined machine type.
struct MachineType {
  std::string name;
  std::string arch;
  int vcpus = 0;
  int memory_mib = 0;
  bool shared_core = false;
  int gpus = 0;  // Those built in. A fraction counts as one.
  std::string gpu_name;
  int local_ssd_gib = 0;

  [[nodiscard]] std::string_view family() const { return std::string_view(name).substr(0, name.find('-')); }
  // How many persistent disks GKE's CSI driver attaches.
  [[nodiscard]] int attach_limit() const;
  // Whether it boots only from Hyperdisk.
  [[nodiscard]] bool needs_hyperdisk() const;
};

[[nodiscard]] const Cloud& cloud();
[[nodiscard]] const std::vector<MachineType>& machine_types();
[[nodiscard]] const MachineType* machine_type_named(std::string_view name);  // Or null.

}  // namespace nodesmith::gce
