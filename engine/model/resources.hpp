#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/sorted_map.hpp"
#include "model/quantity.hpp"

namespace nodesmith {

// In kube-scheduler's units: millicores of CPU, and whole units of everything else.
using Amount = std::int64_t;

// Amounts stop here (2 EiB), so that a few can be added without overflow.
inline constexpr Amount kMostAmount = Amount{1} << 61;

inline constexpr Amount kWholeGpu = 1000;  // Of resource::kGpuShare.

// A resource that is not listed counts as 0, except in a limit.
using Resources = SortedMap<Amount>;

namespace resource {
inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kPods = "pods";
inline constexpr std::string_view kEphemeralStorage = "ephemeral-storage";
inline constexpr std::string_view kGpu = "nvidia.com/gpu";
inline constexpr std::string_view kGpuShare = "nodesmith.io/gpu-milli";  // See gpu_shares.hpp.
inline constexpr std::string_view kNodes = "nodes";                      // Only in a pool's limits.
inline constexpr std::string_view kHugepagesPrefix = "hugepages-";
}  // namespace resource

[[nodiscard]] Amount amount_of(std::string_view resource, Quantity quantity);

// Exact, and in the form that Kubernetes reads back: `1500m`, `4Gi`, `29`.
[[nodiscard]] std::string format_amount(std::string_view resource, Amount amount);

// Adds `times` times `part` to `total`, saturating.
void add_to(Resources& total, const Resources& part, Amount times = 1);

}  // namespace nodesmith
