#pragma once

#include <cstdint>

#include "model/problem.hpp"

namespace nodesmith::testing {

enum class Family : std::uint8_t {
  kReplicas,  // Workloads of up to 100 pods, with no rules.
  kUnique,    // Nearly every pod has a size of its own.
  kSpread,    // Workloads that spread over zones, repel their own pods, or select an architecture.
};

// The same problem everywhere for the same arguments: 96 types in three zones, spot and on-demand, and one
// DaemonSet. Every pod can be placed.
[[nodiscard]] Problem generate(Family family, int pods);

}  // namespace nodesmith::testing
