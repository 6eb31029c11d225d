#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

namespace nodesmith::solver {

[[nodiscard]] double cost_of(const Job& job, const std::vector<Bin>& bins);
[[nodiscard]] Budget budget_after(const Job& job, const std::vector<Bin>& bins);

// Splits the bins into groups and regroups those side by side, for about `work` in all. The groups and their
// shares of the work do not depend on the number of threads. The groups are drawn by lot, or
// else so that the most wasteful bins meet.
void improve(const Job& job, std::vector<Bin>& bins, std::int64_t work, bool worst_together, Random& random,
             const Deadline& deadline);

// Moves every pod that fits on a node that stays away from the nodes that are bought, and shrinks those.
void prefer_standing_room(const Job& job, std::vector<Bin>& bins, const Deadline& deadline);

}  // namespace nodesmith::solver
