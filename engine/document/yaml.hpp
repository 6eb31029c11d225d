#pragma once

#include <optional>
#include <string_view>

#include "document/builder.hpp"

namespace nodesmith {

// Reads a stream of YAML documents in UTF-8, or in UTF-16 with a byte-order mark. Returns an error of syntax.
[[nodiscard]] std::optional<SyntaxError> parse_yaml(std::string_view text, DocumentBuilder& builder);

}  // namespace nodesmith
