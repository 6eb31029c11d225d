#pragma once

#include <string_view>

#include "model/pod.hpp"

namespace nodesmith {

inline constexpr std::string_view kRatioAnnotation = "nodesmith.io/spread";

// Reads `key=value:share,value:share`. Throws std::invalid_argument, saying what is wrong.
[[nodiscard]] RatioSpread parse_ratio(std::string_view text);

}  // namespace nodesmith
