#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

// Makes a finished packing cheaper. No pod is lost, and every bin still holds its pods.
namespace nodesmith::solver {

// Splits the bins into groups and runs ruin and recreate on those side by side, for about `work` in all. The
// groups and their shares of the work do not depend on the number of threads. The groups are drawn at random,
// or else so that the most wasteful bins meet.
void improve(const PackingProblem& packing, std::vector<Bin>& bins, std::int64_t work, bool worst_together,
             Random& random, const Deadline& deadline);

// Moves every pod that fits on a node that stays away from the nodes that are bought, and shrinks those.
void prefer_existing_nodes(const PackingProblem& packing, std::vector<Bin>& bins, const Deadline& deadline);

}  // namespace nodesmith::solver
