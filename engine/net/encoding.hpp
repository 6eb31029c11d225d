#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nodesmith::net {

// Fit to be one segment of a path, or a value in a query: it leaves only RFC 3986's unreserved characters,
// and those in `also`.
[[nodiscard]] std::string percent_encoded(std::string_view text, std::string_view also = "");

[[nodiscard]] std::string to_base64(std::string_view bytes);
// None if the text is no base64. White space is skipped, and padding is optional.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

}  // namespace nodesmith::net
