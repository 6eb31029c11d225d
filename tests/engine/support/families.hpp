#pragma once

#include <array>
#include <cstdint>

#include "model/problem.hpp"

namespace nodesmith::testing {

enum class Family : std::uint8_t {
  kReplicas,   // Workloads of up to 100 pods, with no rules.
  kUnique,     // Nearly every pod has a size of its own.
  kSpread,     // Workloads that spread over zones, repel their own pods, or select an architecture.
  kFleet,      // The same rules, on workloads of up to 6 pods.
  kPicky,      // Half of the workloads name eight large types.
  kNear,       // A quarter of the workloads prefer the nodes of the one before.
  kBeside,     // They require them.
  kGpus,       // A third of the workloads need GPUs, beside CPUs that fill a GPU type unevenly.
  kTinyTypes,  // The catalog also has types with very cheap CPUs and hardly any memory.
};
inline constexpr std::array kFamilies{Family::kReplicas, Family::kUnique, Family::kSpread,
                                      Family::kFleet,    Family::kPicky,  Family::kNear,
                                      Family::kBeside,   Family::kGpus,   Family::kTinyTypes};

// The same problem everywhere for the same arguments: about 100 types in three zones, spot and on-demand, and
// one DaemonSet. Every pod can be placed. For one seed, kPicky, kNear, kBeside and kTinyTypes are kReplicas
// with something added.
[[nodiscard]] Problem generate(Family family, int pods, std::uint64_t seed = 1);

// The pods of kFleet without their rules, running on on-demand nodes that they fill by half, with a
// PodDisruptionBudget for each workload.
[[nodiscard]] Problem generate_running(int pods, std::uint64_t seed = 1);

}  // namespace nodesmith::testing
