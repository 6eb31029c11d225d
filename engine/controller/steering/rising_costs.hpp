#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace nodesmith::controller {

// Deletion costs below 0 that rise from each pod to the next. Since every change is a write, it keeps as many
// of the present ones as it can, and leaves gaps for pods that come later.
[[nodiscard]] std::vector<std::int64_t> rising_costs(const std::vector<std::optional<std::int64_t>>& present);

}  // namespace nodesmith::controller
