#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/requirements.hpp"
#include "model/resources.hpp"

namespace nodesmith::aws {

enum class AmiFamily : std::uint8_t {
  kAl2023,
  kAl2,
  kBottlerocket,
  kCustom,
  kWindows2019,
  kWindows2022,
  kWindows2025
};

[[nodiscard]] constexpr bool is_windows(AmiFamily family) {
  return family == AmiFamily::kWindows2019 || family == AmiFamily::kWindows2022 ||
         family == AmiFamily::kWindows2025;
}

// An eviction threshold: bytes, or a share of the capacity.
struct Threshold {
  Amount bytes = 0;
  double percent = 0;

  bool operator==(const Threshold&) const = default;
};

struct Kubelet {
  std::optional<int> max_pods;
  int pods_per_core = 0;    // 0: no limit.
  Resources kube_reserved;  // Each entry replaces the default for its resource.
  Resources system_reserved;
  std::optional<Threshold> memory_threshold;
  std::optional<Threshold> storage_threshold;

  bool operator==(const Kubelet&) const = default;
};

struct NetworkInterface {
  int card = 0;
  int device = 0;
  bool efa_only = false;

  bool operator==(const NetworkInterface&) const = default;
};

// What is taken to be lost on every node. The controller's flags set it.
struct Overheads {
  double memory_share = 0.075;  // What the hypervisor and the kernel keep, until a node shows its memory.
  int reserved_interfaces = 0;  // Those that give pods no addresses.

  bool operator==(const Overheads&) const = default;
};

// What an EC2NodeClass says that changes a type's labels, capacity or availability.
struct NodeClass {
  AmiFamily family = AmiFamily::kAl2023;
  // The types that each of its images runs on. Empty if unknown: every type is then taken to have an image.
  std::vector<Requirements> images;
  std::optional<Amount> data_volume_bytes;  // Of the volume that holds pods' storage, if the class sizes it.
  std::vector<Amount> volumes;              // The size of each that it maps; 0 if not given.
  bool raid0 = false;
  Kubelet kubelet;
  std::vector<NetworkInterface> network_interfaces;
  bool connection_tracking = false;
  bool nested_virtualization = false;
  Overheads overheads;
  SortedMap<Amount> discovered_memory;  // By type: the capacity that nodes with these images have shown.

  bool operator==(const NodeClass&) const = default;
};

enum class ImageVariant : std::uint8_t { kAny, kStandard, kNvidia, kNeuron };

// The types that such an image runs on.
[[nodiscard]] Requirements image_requirements(std::string_view arch, ImageVariant variant);

// The images behind a family's alias, as NodeClass::images.
[[nodiscard]] std::vector<Requirements> images_of_alias(AmiFamily family);

// `al2023@latest`, and nothing else set.
[[nodiscard]] inline NodeClass default_node_class() {
  return {.images = images_of_alias(AmiFamily::kAl2023)};
}

}  // namespace nodesmith::aws
