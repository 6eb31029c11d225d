#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nodesmith {

namespace detail {
inline void append(std::string& out, std::string_view part) { out += part; }
// Exactly these types, or a TypedIndex or a double would pass for a character.
void append(std::string& out, std::same_as<char> auto part) { out += part; }
template <std::integral Number>
  requires(!std::same_as<Number, char>)
void append(std::string& out, Number part) {
  out += std::to_string(part);
}
}  // namespace detail

// Strings and integers, one after the other.
[[nodiscard]] std::string concat(const auto&... parts) {
  std::string out;
  (detail::append(out, parts), ...);
  return out;
}

[[nodiscard]] std::string join(std::span<const std::string> parts, std::string_view separator);

// `a, b, c and 4 more`.
[[nodiscard]] std::string list_some(std::span<const std::string> names, std::size_t most = 3);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string_view trimmed(std::string_view text);

// Of ASCII letters alone, whatever the locale.
[[nodiscard]] constexpr char lower_case(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

// A whole string as a decimal integer, by the rules of Kubernetes' numeric operators.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);

// The known word that `word` is most likely a typo for; none if it is itself known, or nothing is close.
[[nodiscard]] std::optional<std::string> likely_meant(std::string_view word,
                                                      std::span<const std::string> known);
// `; did you mean X?`, or nothing if no known word is close.
[[nodiscard]] std::string suggestion(std::string_view word, const auto& known) {
  const auto meant = likely_meant(word, std::vector<std::string>(known.begin(), known.end()));
  return meant ? concat("; did you mean ", *meant, "?") : "";
}

}  // namespace nodesmith
