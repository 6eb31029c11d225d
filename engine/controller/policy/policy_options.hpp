#pragma once

#include <chrono>

#include "base/time.hpp"

namespace nodesmith::controller {

// What an operator says about saving money. The controller, `simulate` and `sweep` all take it.
struct PolicyOptions {
  // The share of the price of the nodes that it removes, which a consolidation must save.
  double min_saving_percent = 5;
  // An eviction counts for as much as it costs to run an average pod of its pool for this long.
  Duration eviction_cost = std::chrono::hours(1);
  bool steering = true;               // Scale-downs and new pods are steered so that nodes empty themselves.
  bool evict_jobs = false;            // Consolidation may evict the pods of running Jobs.
  bool evict_ownerless_pods = false;  // Consolidation may evict pods that nothing will make again.
};

}  // namespace nodesmith::controller
