#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/problem.hpp"

// A pod asks for a number of GPUs, and seldom says how much of their memory it needs. All that is known is
// that the GPU that it runs on has enough. So it moves only to one with as much, or to one that its own rules
// name.
namespace nodesmith::disruption {

// What the labels of a node or of its instance type say of its GPUs, or of its other accelerators.
struct Gpu {
  std::string instance_type;
  std::string name;
  std::optional<std::int64_t> memory_mib;
  Labels labels;  // Those by which a pod can name it.

  [[nodiscard]] bool is_known() const { return memory_mib || !name.empty(); }
  [[nodiscard]] std::string describe() const;  // `l40s with 45776 MiB`.
};

[[nodiscard]] bool uses_gpu(const PodShape& shape);
[[nodiscard]] Gpu gpu_of(const Problem& problem, const Node& node);

// The nodes, existing or new, to which a pod that runs on a known GPU may move.
[[nodiscard]] NodeTerms gpu_destinations(const Problem& problem, const PodShape& shape, const Gpu& from);

// Why a pod may not move between these nodes, or nothing.
[[nodiscard]] std::string gpu_blocker(const Problem& problem, const PodShape& shape, const Node& from,
                                      const Node& to);

}  // namespace nodesmith::disruption
