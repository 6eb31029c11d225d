#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.hpp"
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
  // For a baseline: it spares no such pod, minds no GPU's memory, judges a move only as a whole, and lets a
  // node that is not Ready block its own removal.
  bool like_karpenter = false;
};

// Some nodes go, others may come, and the pods of the first get places.
struct Move {
  DisruptionReason reason = DisruptionReason::kUnderutilized;
  std::vector<NodeIndex> removed;  // The most rewarding first.
  Plan plan;                       // For their pods, with an order.
  double removed_price = 0;        // An hour, with any cost for each node.
  double saving = 0;
};

}  // namespace nodesmith::disruption
