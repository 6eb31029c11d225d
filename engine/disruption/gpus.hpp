#pragma once

#include <string>

#include "model/gpus.hpp"

// A pod asks for a number of GPUs, and seldom says how much of their memory it needs. All that is known is
// that the GPU that it runs on has enough. So it moves only to one with as much, or to one that its own rules
// name.
namespace nodesmith::disruption {

// The nodes, existing or new, to which a pod that runs on a known GPU may move.
[[nodiscard]] NodeTerms gpu_destinations(const Problem& problem, const PodShape& shape, const Gpu& from);

// Why a pod may not move between these nodes, or nothing.
[[nodiscard]] std::string gpu_blocker(const Problem& problem, const PodShape& shape, const Node& from,
                                      const Node& to);

}  // namespace nodesmith::disruption
