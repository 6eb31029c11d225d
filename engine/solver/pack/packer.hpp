#pragma once

#include <optional>
#include <vector>

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

namespace nodesmith::solver {

// Fills the bins with what they can hold of the stock. Returns the rest.
[[nodiscard]] std::vector<Batch> fill_standing(const Job& job, std::span<Bin> bins, std::vector<Batch> stock,
                                               const Deadline& deadline);

// Buys nodes for the stock, rank by rank, and appends them. Returns the pods that no budget is left for.
// `dive`: see pack_by_patterns.
std::vector<Batch> buy_nodes(const Job& job, std::vector<Bin>& bins, Budget& budget, std::vector<Batch> stock,
                             std::optional<Random> dive, const Deadline& deadline);

}  // namespace nodesmith::solver
