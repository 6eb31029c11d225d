#pragma once

#include <string>

#include "model/cel/value.hpp"

namespace nodesmith::cel {

// CEL's `matches`. Its patterns are RE2's, so it answers only for those that ECMAScript reads in the same
// way.
[[nodiscard]] Value search(const std::string& text, std::string pattern);

}  // namespace nodesmith::cel
