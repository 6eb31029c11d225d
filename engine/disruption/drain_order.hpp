#pragma once

#include <optional>
#include <vector>

#include "disruption/move.hpp"
#include "disruption/state.hpp"

// Turns a net change into steps. It is greedy: each step drains as many nodes as the budgets allow, and puts
// off those whose pods have no legal place yet.
namespace nodesmith::disruption {

// First the new nodes start, and then the old ones are drained.
struct DrainStep {
  std::vector<Index> launch;      // In NetChange::launched.
  std::vector<NodeIndex> remove;  // Nodes of the problem.
};

struct DrainOrder {
  std::vector<DrainStep> steps;
  // By pod, as in the change, except that replicas may have swapped places.
  std::vector<NodeIndex> destination;
  // The pods that have a destination, in an order in which each passes every hard rule once the removed nodes
  // are gone.
  std::vector<PodIndex> order;
};

// A way to make the change in steps that keep to the pools' budgets, after each of which every evicted pod
// has a valid place and keeps it. None if no way is found.
[[nodiscard]] std::optional<DrainOrder> find_drain_order(const Problem& problem, const NetChange& change,
                                                         const Options& options);

}  // namespace nodesmith::disruption
