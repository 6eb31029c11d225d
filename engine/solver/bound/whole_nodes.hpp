#pragma once

#include <cstdint>

#include "solver/deadline.hpp"
#include "solver/lp/lp_relaxation.hpp"

namespace nodesmith::solver {

// A bound for plans of a few nodes, where the LP bound loses most by buying fractions: pods may still be
// split, but nodes are whole. 0 where there are too many ways to choose them.
[[nodiscard]] double bound_with_whole_nodes(const Compiled& compiled, const LpRelaxation& problem,
                                            const LpSolution& lp, std::int64_t work,
                                            const Deadline& deadline);

}  // namespace nodesmith::solver
