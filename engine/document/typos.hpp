#pragma once

#include <span>
#include <string>
#include <string_view>

#include "document/field.hpp"
#include "document/scalars.hpp"

namespace nodesmith {

// For a map that may hold any key: warns only of those that look like a typo for one of `known`.
void warn_of_typos(Field map, std::span<const std::string_view> known, Notices& notices);

// As for a list of views.
[[nodiscard]] std::string suggestion(std::string_view word, std::span<const std::string> known);

// `a, b, c and 4 more`.
[[nodiscard]] std::string list_some(std::span<const std::string> names, std::size_t most = 3);

}  // namespace nodesmith
