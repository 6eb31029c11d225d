#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "document/field.hpp"

// Small conversions between Documents and JSON on one line, as the API server speaks it.
namespace nodesmith {

// None unless the text is a JSON object with something in it.
[[nodiscard]] std::optional<Document> parse_object(std::string_view text);

// The text at a key; empty if there is none, whatever `map` is.
[[nodiscard]] std::string text_at(Field map, std::string_view key);

[[nodiscard]] std::string json_string(std::string_view text);
[[nodiscard]] std::string json_number(double number);  // `null` unless it is finite.
// As format_time(), with 3 or more decimals.
[[nodiscard]] std::string format_fine_time(Time time, std::size_t decimals);

// A value as JSON, on one line. With `allowed`, a map keeps only the keys that `allowed` has, each filtered
// in turn by its value there if that is a map. A list is filtered item by item.
[[nodiscard]] std::string to_json(Field value, std::optional<Field> allowed = std::nullopt);

}  // namespace nodesmith
