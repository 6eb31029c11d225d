#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/cloud.hpp"

namespace nodesmith::gce {

// What Compute Engine says of a machine type.
struct MachineType {
  std::string name;
  std::string arch;
  int vcpus = 0;
  int memory_mib = 0;
  bool shared_core = false;
  int gpus = 0;  // Those built in. A fraction counts as one.
  std::string gpu_name;
  int local_ssd_gib = 0;

  [[nodiscard]] bool is_custom() const { return name.find("custom-") != std::string::npos; }
  [[nodiscard]] std::string_view family() const {
    return name.starts_with("custom-") ? "n1" : std::string_view(name).substr(0, name.find('-'));
  }
  // How many persistent disks GKE's CSI driver attaches.
  [[nodiscard]] int attach_limit() const;
  // Whether it boots only from Hyperdisk.
  [[nodiscard]] bool needs_hyperdisk() const;
};

[[nodiscard]] const Cloud& cloud();
[[nodiscard]] const std::vector<MachineType>& machine_types();
// A predefined one, or a custom one such as `n2-custom-8-16384` or N1's `custom-8-16384`.
[[nodiscard]] std::optional<MachineType> machine_type_named(std::string_view name);

// Estimates for a custom type, from what its family's predefined ones cost for a vCPU and for memory.
[[nodiscard]] TypePrices custom_prices(const MachineType& type, const PriceList& prices);

}  // namespace nodesmith::gce
