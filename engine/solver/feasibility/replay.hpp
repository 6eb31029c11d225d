#pragma once

#include <vector>

#include "solver/feasibility/placement_state.hpp"

// How a search's proposal becomes a valid plan: it is played again, step by step, through the feasibility
// check.
namespace nodesmith::solver {

// Nodes to launch and an order of placing pods on them, not yet checked.
struct ProposedPlan {
  struct ProposedLaunch {
    Offer offer;
    SiteSet sites;
  };

  std::vector<ProposedLaunch> launches;  // They are the hosts after the existing ones.
  std::vector<PlacementStep> steps;
  std::vector<Card> cards;  // By step, if any was chosen. Each holds only if it has room.
};

[[nodiscard]] ProposedPlan proposal_of(const PlacementState& state);

// Launches every node first, as a real cluster would, and then takes the steps. Pods that the feasibility
// check refuses, also when tried again at the end, stay waiting. A node is not launched if it stays empty, or
// is of a special type that none of its pods needs. The result is valid whatever was proposed.
[[nodiscard]] PlacementState replay(const Compiled& compiled, const ProposedPlan& proposal);

}  // namespace nodesmith::solver
