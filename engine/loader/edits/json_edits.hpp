#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "document/field.hpp"

// Writing JSON. What the loader makes itself is a Json. What the user wrote never passes through one, which
// would respell its numbers (1.10 as 1.1): it is copied as text.
namespace nodesmith {

using Json = nlohmann::ordered_json;
using JsonEntries = std::vector<std::pair<std::string, std::string>>;  // Keys, and values in JSON.

// On one line. Bytes that are not UTF-8 are replaced.
[[nodiscard]] inline std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// The map as JSON, with these entries first and in place of its own of the same keys. An entry with an empty
// value only removes the key.
[[nodiscard]] std::string with_entries(Field map, const JsonEntries& entries);

}  // namespace nodesmith
