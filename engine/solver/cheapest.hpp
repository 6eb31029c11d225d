#pragma once

#include "solver/gate/cluster.hpp"
#include "solver/util/pace.hpp"

namespace nodesmith::solver {

struct Solution {
  Cluster cluster;
  double bound = 0;  // On the price of the new nodes, those of static pools aside.
};

[[nodiscard]] Solution solve_cheapest(const Compiled& compiled, const Pace& pace);

}  // namespace nodesmith::solver
