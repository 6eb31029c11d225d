#pragma once

#include <string_view>

namespace nodesmith {

// What NVIDIA's GPU feature discovery and GPU operator put on a node.
namespace nvidia_label {
inline constexpr std::string_view kProduct = "nvidia.com/gpu.product";
inline constexpr std::string_view kMemory = "nvidia.com/gpu.memory";  // MiB of one card.
inline constexpr std::string_view kCount = "nvidia.com/gpu.count";
inline constexpr std::string_view kPresent = "nvidia.com/gpu.present";
}  // namespace nvidia_label

// A card as NVIDIA's driver reports it.
struct NvidiaGpu {
  std::string_view product;  // With dashes for spaces, as in the label.
  int memory_mib = 0;
};

// By the type's name, so that it is the same in an exported catalog. Null unless it is known to have whole
// cards of one model.
[[nodiscard]] const NvidiaGpu* nvidia_gpu_in(std::string_view instance_type);

}  // namespace nodesmith
