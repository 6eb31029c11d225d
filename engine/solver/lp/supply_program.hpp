#pragma once

#include <vector>

#include "base/index.hpp"

// The linear program behind the LP relaxation, on bare numbers.
namespace nodesmith::solver {

// Nodes whose resources are pooled.
struct NodeSupply {
  std::vector<double> costs;      // Of each kind of node.
  std::vector<double> available;  // For each kind, of each resource.
  std::vector<double> free;       // Of each resource.
};

// Load that may be split over the supplies of its group.
struct PooledDemand {
  Index group = kNone;
  std::vector<double> load;
};

struct SupplyNeed {
  std::vector<Index> supplies;  // Sorted.
  double nodes = 0;
};

struct SupplyProgram {
  std::vector<double> totals;  // Of each resource, over all demands.
  std::vector<NodeSupply> supplies;
  std::vector<std::vector<Index>> groups;  // Lists of supplies.
  std::vector<PooledDemand> demands;
  std::vector<SupplyNeed> needs;
};

struct SupplySolution {
  // By supply and resource. No solution costs less than `constant` plus the loads, each at the prices of the
  // cheapest supply of its group. That holds however well the program was solved.
  std::vector<std::vector<double>> prices;
  double constant = 0;
  std::vector<std::vector<double>> fractions;  // For each demand, in each supply of its group.
};

// By Dantzig-Wolfe decomposition: a column is a kind of node, or one way to send a whole group to its
// supplies.
[[nodiscard]] SupplySolution solve_supply_program(const SupplyProgram& program);

}  // namespace nodesmith::solver
