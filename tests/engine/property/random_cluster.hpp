#pragma once

#include <string>
#include <vector>

#include "model/problem.hpp"
#include "property/dice.hpp"

namespace nodesmith::testing {

inline const std::string kZone(label::kZone);
inline const std::string kHostname(label::kHostname);
inline const std::string kCapacityType(label::kCapacityType);
inline const std::string kArch(label::kArch);
inline const std::string kRegion(label::kRegion);  // A free key.
inline const std::string kFamily = "example.com/family";
inline const std::string kCpuCount = "example.com/cpus";
inline const std::string kRack = "example.com/rack";      // Some pools list its values.
inline const std::string kTenant = "example.com/tenant";  // Some pools leave it open.
inline const std::string kGpu = "example.com/gpu";
inline const std::string kDriver = "disk.example.com";

inline const std::vector<std::string> kRacks = {"r1", "r2", "r3"};
inline const Taint kDedicated{"dedicated", "batch"};
inline constexpr Amount kGibibyte = Amount{1} << 30;

struct ClusterSize {
  int types = 0;
  int pools = 0;
  int nodes = 0;
  int scale = 1;      // Multiplies limits and reservations.
  bool soft = false;  // Allows PreferNoSchedule taints, and static pools that lack nodes.
};

// A problem with random pools, catalog and existing nodes, and no pods.
[[nodiscard]] Problem random_cluster(Dice& dice, const ClusterSize& size,
                                     const std::vector<std::string>& zones);

}  // namespace nodesmith::testing
