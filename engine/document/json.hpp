#pragma once

#include <optional>
#include <string_view>

#include "document/builder.hpp"

namespace nodesmith {

// Reads any number of JSON values, one after the other. An error is returned, since the text may yet be YAML.
[[nodiscard]] std::optional<SyntaxError> parse_json(std::string_view text, DocumentBuilder& builder);

}  // namespace nodesmith
