#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "document/builder.hpp"

namespace nodesmith {

struct YamlError {
  std::uint32_t line = 0;
  std::string text;
};

// Reads a stream of YAML documents in UTF-8, or in UTF-16 with a byte-order mark. Returns a fault of syntax.
[[nodiscard]] std::optional<YamlError> parse_yaml(std::string_view text, DocumentBuilder& builder);

}  // namespace nodesmith
