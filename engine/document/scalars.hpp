#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace nodesmith {

// Unquoted scalars by the rules of YAML 1.1, which kubectl follows.
[[nodiscard]] bool is_yaml_null(std::string_view text);
[[nodiscard]] std::optional<bool> yaml_boolean(std::string_view text);
[[nodiscard]] std::optional<std::int64_t> yaml_integer(std::string_view text);
[[nodiscard]] std::optional<double> finite_number(std::string_view text);

// Whether a template tool should have replaced this: `${X}`, `$(X)`, `$X`, `{{ x }}` or `<x>`.
[[nodiscard]] bool is_placeholder(std::string_view text);

// `\x1b`, `\u200b` or `\U0001f600`, as both YAML and Python write a character.
[[nodiscard]] std::string escaped(char32_t code);
// The user's text, fit for a message: cut short, with invisible characters and bytes that are not UTF-8
// escaped.
[[nodiscard]] std::string printable(std::string_view text, std::size_t most_shown = 100);
[[nodiscard]] std::string in_quotes(std::string_view text);

}  // namespace nodesmith
