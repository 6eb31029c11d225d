#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/time.hpp"
#include "disruption/safeguards.hpp"
#include "model/disruption.hpp"
#include "model/options.hpp"
#include "model/plan.hpp"
#include "solver/shortcuts.hpp"

// What the searches of this layer take and give. They do no I/O and read no clock, so the controller,
// `consolidate` and the simulator share them.
namespace nodesmith::disruption {

struct Options {
  SolveOptions solve;
  Time now;  // For budgets' schedules, and annotations that run out.
  // The share of the price of the nodes that it removes, which a move must save.
  double min_saving_percent = 5;
  bool spot_to_spot = false;
  std::optional<std::int64_t> max_evictions;
  Shortcuts shortcuts{Effort::kNoBound};  // For each solve of a search.
  // Whether these may be evicted to save money though they do not say so.
  bool evict_jobs = false;
  bool evict_ownerless_pods = false;
  Safeguards safeguards;
  // By node, if given: what a move must save an hour to make up for emptying it.
  std::span<const double> disruption_costs;

  [[nodiscard]] double disruption_cost_of(NodeIndex node) const {
    return disruption_costs.empty() ? 0 : disruption_costs[node];
  }
};

// Some nodes go, others may come, and the pods of the first get places.
struct Move {
  DisruptionReason reason = DisruptionReason::kUnderutilized;
  std::vector<NodeIndex> removed;  // The most rewarding first.
  Plan plan;                       // For their pods, with an order.
  double removed_price = 0;        // An hour, with any cost for each node.
  double saving = 0;
  double disruption_cost = 0;  // Of the removed nodes.
};

}  // namespace nodesmith::disruption
