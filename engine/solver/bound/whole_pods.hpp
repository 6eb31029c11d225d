#pragma once

#include <cstdint>

#include "solver/deadline.hpp"
#include "solver/lp/lp_relaxation.hpp"

namespace nodesmith::solver {

// The bound of the pattern program, in which pods are not split. 0 where it would not beat the LP bound.
[[nodiscard]] double bound_with_whole_pods(const Compiled& compiled, const LpRelaxation& problem,
                                           const LpSolution& lp, std::int64_t work, const Deadline& deadline);

}  // namespace nodesmith::solver
