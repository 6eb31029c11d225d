#include <nlohmann/json.hpp>

#include "document/json.hpp"

namespace nodesmith {

std::optional<std::string> decode_json_string(std::string_view token) {
  auto value = nlohmann::json::parse(token, nullptr, /*allow_exceptions=*/false);
  if (!value.is_string()) return std::nullopt;
  return std::move(value.get_ref<std::string&>());
}

}  // namespace nodesmith
