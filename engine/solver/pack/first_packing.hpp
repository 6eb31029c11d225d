#pragma once

#include <optional>
#include <vector>

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

// The first packing. A *stock* is the pods that are still to be packed. The LP relaxation sends each to a
// site, and the sites are packed side by side, by pattern_packer.hpp and then site_packer.hpp.
namespace nodesmith::solver {

// Fills the bins with what they can hold of the stock. Returns the rest.
[[nodiscard]] ItemCounts fill_existing(const PackingProblem& packing, std::span<Bin> bins, ItemCounts stock,
                                       const Deadline& deadline);

// Buys nodes for the stock, rank by rank, and appends them. Returns the pods that no quota is left for.
// With random numbers in `dive`, it solves the pattern program again after each purchase: slower, and
// tighter.
ItemCounts buy_nodes(const PackingProblem& packing, std::vector<Bin>& bins, ItemCounts stock,
                     std::optional<Random> dive, const Deadline& deadline);

}  // namespace nodesmith::solver
