#pragma once

#include <string>
#include <string_view>

#include "base/sorted_map.hpp"

namespace nodesmith {

using Labels = SortedMap<std::string>;

namespace label {
inline constexpr std::string_view kHostname = "kubernetes.io/hostname";
inline constexpr std::string_view kZone = "topology.kubernetes.io/zone";
inline constexpr std::string_view kRegion = "topology.kubernetes.io/region";
inline constexpr std::string_view kArch = "kubernetes.io/arch";
inline constexpr std::string_view kOs = "kubernetes.io/os";
inline constexpr std::string_view kWindowsBuild = "node.kubernetes.io/windows-build";
inline constexpr std::string_view kInstanceType = "node.kubernetes.io/instance-type";
inline constexpr std::string_view kCapacityType = "karpenter.sh/capacity-type";
inline constexpr std::string_view kNodePool = "karpenter.sh/nodepool";
inline constexpr std::string_view kRegistered = "karpenter.sh/registered";
inline constexpr std::string_view kInitialized = "karpenter.sh/initialized";
// No label: the key under which a requirement speaks of the node's name (`matchFields`).
inline constexpr std::string_view kNodeName = "metadata.name";
}  // namespace label

namespace capacity_type {
inline constexpr std::string_view kOnDemand = "on-demand";
inline constexpr std::string_view kSpot = "spot";
inline constexpr std::string_view kReserved = "reserved";
}  // namespace capacity_type

// The stable key for a deprecated one, and any other key unchanged. The model holds only stable keys in
// requirements on nodes; a topology key is kept as written.
[[nodiscard]] std::string_view stable_key(std::string_view key);

// The value that the stable key has. Where Azure has no zones, its disk driver says "" and a node says "0".
[[nodiscard]] std::string stable_value(std::string_view key, std::string value);

}  // namespace nodesmith
