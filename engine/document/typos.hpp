#pragma once

#include <span>
#include <string>
#include <string_view>

#include "document/field.hpp"
#include "document/scalars.hpp"

namespace nodesmith {

// For a map that may hold any key: warns only of those that look like a typo for one of `known`.
void warn_of_typos(Field map, std::span<const std::string_view> known, Notices& notices);

}  // namespace nodesmith
