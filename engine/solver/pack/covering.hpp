#pragma once

#include <span>
#include <vector>

#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

// The packer for pods that each name a few of many instance types. Which types to buy at all is then a set
// cover, and matters more than how well each node is filled.
namespace nodesmith::solver {

// Dives in the facility relaxation: opens the nodes of which it is surest, and solves it again. It appends
// those that get pods with few sites, and tops them up with the others. `item_types` are those of the
// demands. Returns what is left of them.
[[nodiscard]] ItemCounts buy_cover(const PackingProblem& packing, std::vector<Bin>& bins,
                                   RemainingLimits& limits, const LpRelaxation& problem,
                                   std::span<const Index> item_types, const Deadline& deadline);

}  // namespace nodesmith::solver
