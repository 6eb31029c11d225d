#pragma once

#include "solver/search/cheapest.hpp"

namespace nodesmith::solver {

// Keeps every hard rule, but decides in Karpenter's order, blind to price: see docs/rules.md.
[[nodiscard]] Solution solve_first_fit(const Compiled& compiled, const Deadline& deadline);

}  // namespace nodesmith::solver
