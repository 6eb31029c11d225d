#pragma once

#include "solver/deadline.hpp"
#include "solver/feasibility/placement_state.hpp"

// The search for the cheapest plan. It settles the domains of the pods (sequencer.hpp), packs them into nodes
// (pack/stages.hpp), tries other orders if some are left out, and searches small problems to the end
// (exhaustive.hpp). Plans are compared by their Score.
namespace nodesmith::solver {

struct Solution {
  PlacementState state;
  double bound = 0;           // On the price of the new nodes, those of static pools aside.
  bool is_cut_short = false;  // The deadline came before the first plan was complete.
};

// With a `start`, it improves that and packs nothing from the beginning.
[[nodiscard]] Solution solve_cheapest(const Compiled& compiled, const Deadline& deadline,
                                      const PlacementState* start = nullptr);

}  // namespace nodesmith::solver
