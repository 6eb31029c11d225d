#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// What stands behind the cost of a plan's new nodes, and what comes on top of it. Costs are for an hour.
struct PriceBasis {
  std::vector<std::string> notes;  // Whose prices were used, and of when.
  double estimated_cost = 0;       // The part whose prices are estimates.
  double root_disk_cost = 0;
  std::size_t nodes_without_disk_price = 0;
  double auto_mode_fee = 0;
};

// With `of_running_nodes`, the notes also cover the managed nodes of the problem.
[[nodiscard]] PriceBasis price_basis_of(const Problem& problem, const Plan& plan,
                                        bool of_running_nodes = false);

}  // namespace nodesmith
