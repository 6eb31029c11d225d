#pragma once

#include <span>
#include <vector>

#include "disruption/scheduling_simulation.hpp"

namespace nodesmith::disruption {

// What removing some of the candidates might save, by one linear relaxation of all their pods. It is far
// quicker than a simulation, and mostly too hopeful. The arguments must outlive it.
class Estimates {
 public:
  Estimates(SchedulingSimulation& simulation, const Blockers& blockers, const Options& options,
            const std::vector<NodeIndex>& candidates);

  // The node's price, less what its pods would cost in the cheapest places.
  [[nodiscard]] double waste_of(NodeIndex node) const { return waste_[node]; }
  // With the free space of the other nodes, and less Options::disruption_costs.
  [[nodiscard]] double net_saving_of(std::span<const NodeIndex> nodes) const;
  // The likeliest to pay: the first `singles` of some rankings alone, the heads of those rankings, and their
  // heads among nodes that are alike enough to merge.
  [[nodiscard]] std::vector<std::vector<NodeIndex>> likely_sets(std::size_t singles) const;

 private:
  const SchedulingSimulation& simulation_;
  const Options& options_;
  const std::vector<NodeIndex>& candidates_;
  std::vector<double> waste_;  // By node, an hour.
  std::vector<double> free_;   // By node: the part of its price that other pods could use.
  double all_free_ = 0;
  double most_ = 0;  // That removing all the candidates can save.
};

}  // namespace nodesmith::disruption
