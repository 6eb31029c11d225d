#pragma once

#include <compare>
#include <string>
#include <vector>

#include "base/index.hpp"
#include "model/taints.hpp"

// What pods ask of devices.
namespace nodesmith {

inline constexpr int kAllDevices = 0;  // As a count: every device of the node that is selected.
inline constexpr int kMostDevicesInAClaim = 32;

// An `exactly`, or one entry of a `firstAvailable`.
struct DeviceRequest {
  std::string device_class;
  std::vector<std::string> selectors;  // In a PodShape, the class's come first.
  int count = 1;
  std::vector<Toleration> tolerations;
  std::vector<Index> constraints;  // In DeviceClaim::matched_attributes.
  Index class_selectors = 0;       // How many of the selectors are the class's.

  auto operator<=>(const DeviceRequest&) const = default;
};

// The first that can be met is taken.
using DeviceAlternatives = std::vector<DeviceRequest>;

struct DeviceClaim {
  std::vector<DeviceAlternatives> requests;
  std::vector<std::string> matched_attributes;  // Of its matchAttribute constraints.
  // If set, it stands for the pod's request for this resource, which a DeviceClass serves.
  std::string extended_resource;

  auto operator<=>(const DeviceClaim&) const = default;
};

struct ResourceClaim {
  std::string name;  // In the pod's namespace. Empty: each pod of the shape gets a claim of its own.
  DeviceClaim devices;

  auto operator<=>(const ResourceClaim&) const = default;
};

// `2 devices of class gpu.nvidia.com where <selector>`.
[[nodiscard]] std::string describe(const DeviceClaim& claim);

}  // namespace nodesmith
