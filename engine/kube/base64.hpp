#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nodesmith::kube {

[[nodiscard]] std::string to_base64(std::string_view bytes);
// White space is skipped.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

}  // namespace nodesmith::kube
