#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "model/pod.hpp"

namespace nodesmith {

// Of the parts in which pods most often differ. Sets ordered by it first seldom have to compare whole pods.
// It is too weak for a hash table: use model/hashes.hpp there.
[[nodiscard]] inline std::uint64_t rough_hash(const PodShape& shape, std::uint64_t seed = 0) {
  const auto add = [&seed](std::uint64_t part) {
    seed = (seed ^ (seed >> 29U) ^ part) * 0x9e3779b97f4a7c15U;
  };
  add(shape.workload);
  for (const auto& [key, value] : shape.labels) add(std::hash<std::string_view>{}(value));
  for (const auto& [name, amount] : shape.requests) add(static_cast<std::uint64_t>(amount));
  return seed;
}

}  // namespace nodesmith
