#pragma once

#include "solver/search/cheapest.hpp"

namespace nodesmith::solver {

// First-fit decreasing: the largest pod first, on the first host that takes it, else on a new node. Keeps
// every hard rule, but decides in Karpenter's order, blind to price: see docs/rules.md.
[[nodiscard]] Solution solve_first_fit(const Compiled& compiled, const Deadline& deadline);

}  // namespace nodesmith::solver
