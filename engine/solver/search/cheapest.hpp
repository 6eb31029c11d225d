#pragma once

#include "solver/deadline.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

struct Solution {
  Cluster cluster;
  double bound = 0;  // On the price of the new nodes, those of static pools aside.
};

[[nodiscard]] Solution solve_cheapest(const Compiled& compiled, const Deadline& deadline);

}  // namespace nodesmith::solver
