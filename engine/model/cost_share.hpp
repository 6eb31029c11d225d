#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "model/nvidia_gpus.hpp"
#include "model/pod.hpp"

namespace nodesmith {

// What a node is bought for, in the units that people use.
struct Size {
  double cpus = 0;
  double gibibytes = 0;
  double accelerators = 0;

  [[nodiscard]] static Size of(const Resources& resources) {
    constexpr std::array<std::string_view, 4> kAccelerators{resource::kGpu, "amd.com/gpu", "habana.ai/gaudi",
                                                            "aws.amazon.com/neuron"};
    Size size{.cpus = static_cast<double>(resources.get(resource::kCpu)) / 1000,
              .gibibytes = static_cast<double>(resources.get(resource::kMemory)) / (1 << 30)};
    for (const std::string_view name : kAccelerators)
      size.accelerators += static_cast<double>(resources.get(name));
    if (size.accelerators == 0)
      size.accelerators = static_cast<double>(resources.get(resource::kGpuShare)) / kWholeGpu;
    return size;
  }

  // NVIDIA's cards count whether they are asked for as a resource or by a claim of the pod's own.
  [[nodiscard]] static Size of(const PodShape& pod) {
    Size size = of(pod.requests);
    for (const auto& [name, claim] : pod.claims) {
      if (!name.empty() || !claim.extended_resource.empty()) continue;
      for (const DeviceAlternatives& alternatives : claim.requests)
        size.accelerators +=
            alternatives.front().device_class == kNvidiaDriver ? std::max(alternatives.front().count, 1) : 0;
    }
    return size;
  }

  void add(const Size& other, double times = 1) {
    cpus += times * other.cpus;
    gibibytes += times * other.gibibytes;
    accelerators += times * other.accelerators;
  }

  // By the weights of AWS's split cost allocation data:
  // https://docs.aws.amazon.com/cur/latest/userguide/example-accelerated-instances.html
  [[nodiscard]] double weight() const { return (0.9 * cpus) + (0.1 * gibibytes) + (9 * accelerators); }
};

// The part of a node's price that falls to a pod, or to some requests.
[[nodiscard]] double cost_share(const auto& requests, const Resources& allocatable) {
  const double whole = Size::of(allocatable).weight();
  return whole > 0 ? Size::of(requests).weight() / whole : 0;
}

}  // namespace nodesmith
