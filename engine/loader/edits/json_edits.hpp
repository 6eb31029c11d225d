#pragma once

#include <string>
#include <utility>
#include <vector>

#include "document/field.hpp"

namespace nodesmith {

using JsonEntries = std::vector<std::pair<std::string, std::string>>;  // Keys, and values in JSON.

// Without the entries whose value is empty.
[[nodiscard]] std::string object_of(const JsonEntries& entries);
[[nodiscard]] std::string list_of(const std::vector<std::string>& items);

// The map, with these entries in place of its own of the same keys.
[[nodiscard]] std::string with_entries(Field map, JsonEntries entries);

}  // namespace nodesmith
