#pragma once

#include <vector>

#include "controller/policy/policy.hpp"

namespace nodesmith::controller {

// By pod: how many ordinary evictions its own is worth. A lone replica is down while it moves, a slow starter
// is missed for longer, and a volume must be attached again. Users' deletion costs and priorities count too.
[[nodiscard]] std::vector<double> eviction_weights(const Snapshot& snapshot);

// What the load can be expected to do.
struct Forecast {
  Duration horizon;  // For which a saving lasts.
  double trend = 0;  // Above 0 if the load grows, and below if it shrinks.
};

// By node: what a move must save an hour to make up for evicting its pods, and for paying for it beside its
// replacement.
[[nodiscard]] std::vector<double> disruption_costs(const ClusterView& view, Duration eviction_cost,
                                                   const Forecast& forecast);

}  // namespace nodesmith::controller
