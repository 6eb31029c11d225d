#pragma once

#include <optional>
#include <string_view>

namespace nodesmith::kube {

// Whether a CRD's validation rule holds where `self` is this string. None if the rule is beyond the part of
// CEL that is known here: literals, lists of strings, `!`, `&&`, `||`, `==`, `!=`, `in`, and the functions
// `startsWith`, `endsWith`, `contains`, `matches` and `find`.
[[nodiscard]] std::optional<bool> holds_for(std::string_view rule, std::string_view self);

}  // namespace nodesmith::kube
