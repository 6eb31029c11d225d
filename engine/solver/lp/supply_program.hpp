#pragma once

#include <vector>

#include "model/pod.hpp"

// The linear program behind the fluid relaxation, on bare numbers.
namespace nodesmith::solver {

// Nodes whose resources are pooled.
struct Market {
  std::vector<double> costs;      // Of each kind of node.
  std::vector<double> rooms;      // For each kind, of each resource.
  std::vector<double> free_room;  // Of each resource.
};

// Load that may be split over the markets of its group.
struct Bundle {
  Index group = kNone;
  std::vector<double> load;
};

struct MarketNeed {
  std::vector<Index> markets;  // Sorted.
  double nodes = 0;
};

struct MarketProgram {
  std::vector<double> totals;  // Of each resource, over all bundles.
  std::vector<Market> markets;
  std::vector<std::vector<Index>> groups;  // Lists of markets.
  std::vector<Bundle> bundles;
  std::vector<MarketNeed> needs;
};

struct MarketSolution {
  // By market and resource. No solution costs less than `constant` plus the loads, each at the prices of the
  // cheapest market of its group. That holds however well the program was solved.
  std::vector<std::vector<double>> prices;
  double constant = 0;
  std::vector<std::vector<double>> fractions;  // For each bundle, in each market of its group.
};

// By Dantzig-Wolfe decomposition: a column is a kind of node, or one way to send a whole group to its
// markets.
[[nodiscard]] MarketSolution solve_markets(const MarketProgram& program);

}  // namespace nodesmith::solver
