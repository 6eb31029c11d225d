#pragma once

#include <span>

#include "base/random.hpp"
#include "solver/pack/site_packer.hpp"

// The packer for many pods of few sizes: the cutting stock problem, by column generation.
namespace nodesmith::solver {

// If the stock is many pods of few sizes, of which a node holds only a handful: buys the whole nodes of an
// optimal fractional plan for it, and leaves the rest. With `dive`, it goes on to round up the surest
// fraction and solve again, until nothing is left or the time is over. `likely_nodes` is how many another
// packing of the stock has taken.
[[nodiscard]] Packed pack_by_patterns(const PackingProblem& packing, SiteIndex site,
                                      std::span<const ItemCount> stock, RemainingLimits limits, Random* dive,
                                      const Deadline& deadline, std::size_t likely_nodes = 0);

}  // namespace nodesmith::solver
