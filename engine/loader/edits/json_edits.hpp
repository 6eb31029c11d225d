#pragma once

#include <string>
#include <utility>
#include <vector>

#include "document/field.hpp"

namespace nodesmith {

using Entries = std::vector<std::pair<std::string, std::string>>;  // Keys, and values in JSON.

// Without the entries whose value is empty.
[[nodiscard]] std::string object_of(const Entries& entries);
[[nodiscard]] std::string list_of(const std::vector<std::string>& items);

// The map, with these entries in place of its own of the same keys.
[[nodiscard]] std::string edited(Field map, Entries entries);

}  // namespace nodesmith
