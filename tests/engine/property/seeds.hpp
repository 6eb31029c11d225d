#pragma once

#include <cstdint>
#include <cstdlib>
#include <ranges>
#include <string>

namespace nodesmith::testing {

[[nodiscard]] inline std::uint64_t number_from(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : otherwise;
}

// From NODESMITH_FIRST_SEED on, as many as the variable says.
[[nodiscard]] inline auto seeds(const char* count_variable, std::uint64_t usual_count) {
  const std::uint64_t first = number_from("NODESMITH_FIRST_SEED", 1);
  return std::views::iota(first, first + number_from(count_variable, usual_count));
}

}  // namespace nodesmith::testing
