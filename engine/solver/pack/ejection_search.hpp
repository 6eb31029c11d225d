#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

namespace nodesmith::solver {

// Guided ejection search, after Nagata and Bräysy (2009). Drops or shrinks one wasteful node, and pushes its
// pods into the others. A pod that fits nowhere ejects the one or two that have been easiest to place so far.
// Unless all find a bin within `moves`, the bins stay as they were.
void ejection_search(const PackingProblem& packing, std::vector<Bin>& bins, std::int64_t moves,
                     Random& random, const Deadline& deadline);

}  // namespace nodesmith::solver
