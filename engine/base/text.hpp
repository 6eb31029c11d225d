#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace nodesmith {

namespace detail {
inline void append(std::string& out, std::string_view part) { out += part; }
inline void append(std::string& out, char part) { out += part; }
void append(std::string& out, std::integral auto part) { out += std::to_string(part); }
}  // namespace detail

// Strings and integers, one after the other.
[[nodiscard]] std::string concat(const auto&... parts) {
  std::string out;
  (detail::append(out, parts), ...);
  return out;
}

[[nodiscard]] std::string join(std::span<const std::string> parts, std::string_view separator);

// A whole string as a decimal integer, by the rules of Kubernetes' numeric operators.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);

// The known word that `word` is most likely a typo for; none if it is itself known, or nothing is close.
[[nodiscard]] std::optional<std::string> likely_meant(std::string_view word,
                                                      std::span<const std::string> known);

}  // namespace nodesmith
