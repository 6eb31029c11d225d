#pragma once

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/search/partial_solution.hpp"

// The packer, from start to end. It solves a vector bin packing with priced bin types: a first packing
// (first_packing.hpp), then ruin and recreate (improver.hpp), and under a time limit ejection search and LP
// diving.
namespace nodesmith::solver {

// Finds nodes for the partial solution's item types, improves them for as long as that pays, and replays the
// result. Pods for which no space or quota is left stay waiting.
[[nodiscard]] PlacementState pack(PartialSolution partial, Random& random, const Deadline& deadline);

// Looks for a cheaper plan until the time is over or the price meets `bound`.
void refine(PlacementState& best, double bound, Random& random, const Deadline& deadline);

}  // namespace nodesmith::solver
