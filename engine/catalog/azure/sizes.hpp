#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/cloud.hpp"

namespace nodesmith::azure {

// The zone label of a node that is in no zone.
inline constexpr std::string_view kRegional = "0";

// What Azure says of a size of virtual machine.
struct VmSize {
  std::string name;
  std::string arch;
  int vcpus = 0;
  int memory_mib = 0;
  std::string family;
  std::string series;
  std::string version;
  int gpus = 0;  // A fraction counts as one.
  std::string gpu_manufacturer;
  std::string gpu_name;
  int data_disks = 0;
  bool is_launched = false;  // By node auto-provisioning. A node pool may run any size.
  bool premium_storage = false;
  bool accelerated_networking = false;
  bool ephemeral_os_disk = false;
};

[[nodiscard]] const Cloud& cloud();
[[nodiscard]] const std::vector<VmSize>& sizes();
// In any case, since some nodes spell it in lower case. Null if there is none.
[[nodiscard]] const VmSize* size_named(std::string_view name);

}  // namespace nodesmith::azure
