#pragma once

#include <memory>
#include <string_view>

#include "model/catalog.hpp"

namespace nodesmith {

// What NVIDIA's GPU feature discovery and GPU operator put on a node.
namespace nvidia_label {
inline constexpr std::string_view kProduct = "nvidia.com/gpu.product";
inline constexpr std::string_view kMemory = "nvidia.com/gpu.memory";  // MiB of one card.
inline constexpr std::string_view kCount = "nvidia.com/gpu.count";
inline constexpr std::string_view kFamily = "nvidia.com/gpu.family";
inline constexpr std::string_view kComputeMajor = "nvidia.com/gpu.compute.major";
inline constexpr std::string_view kComputeMinor = "nvidia.com/gpu.compute.minor";
inline constexpr std::string_view kPresent = "nvidia.com/gpu.present";
}  // namespace nvidia_label

// The name of NVIDIA's DRA driver, and of its class of whole cards.
inline constexpr std::string_view kNvidiaDriver = "gpu.nvidia.com";
inline constexpr std::string_view kMigClass = "mig.nvidia.com";

struct NvidiaArchitecture {
  std::string_view name;
  std::string_view compute_capability;
};

// A card as NVIDIA's driver reports it.
struct NvidiaGpu {
  std::string_view product;  // The label has dashes for its spaces.
  int memory_mib = 0;
  NvidiaArchitecture architecture;
};

// By the type's name, so that it is the same in an exported catalog. Null unless it is known to have whole
// cards of one model.
[[nodiscard]] const NvidiaGpu* nvidia_gpu_in(std::string_view instance_type);

// As its label has it.
[[nodiscard]] std::string product_label(const NvidiaGpu& gpu);

// What the DRA driver publishes for so many cards of the type. Null if there are none.
[[nodiscard]] std::shared_ptr<const DeviceSet> nvidia_devices(std::string_view instance_type, Amount cards);
[[nodiscard]] inline std::shared_ptr<const DeviceSet> nvidia_devices(const InstanceType& type) {
  return nvidia_devices(type.name, type.capacity.get(resource::kGpu));
}

}  // namespace nodesmith
