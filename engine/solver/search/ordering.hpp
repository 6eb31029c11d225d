#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// Looks for the order of the steps, each of one pod, that the feasibility check accepts with the least
// penalty. `start` has the nodes. Takes what it does from `effort`, and stops when that is used up.
[[nodiscard]] std::optional<PlacementState> place_in_best_order(const PlacementState& start,
                                                                const std::vector<PlacementStep>& steps,
                                                                std::int64_t& effort);

}  // namespace nodesmith::solver
