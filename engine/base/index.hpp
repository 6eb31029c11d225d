#pragma once

#include <cstdint>
#include <limits>

namespace nodesmith {

// A position in one of a Problem's lists.
using Index = std::uint32_t;
inline constexpr Index kNone = std::numeric_limits<Index>::max();

}  // namespace nodesmith
