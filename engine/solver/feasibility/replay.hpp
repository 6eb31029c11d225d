#pragma once

#include <vector>

#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// Nodes to launch and an order of placing pods on them, not yet judged.
struct Proposal {
  struct Launch {
    Offer offer;
    SiteSet sites;
  };

  std::vector<Launch> launches;  // They are the hosts after the standing ones.
  std::vector<Step> steps;
};

[[nodiscard]] Proposal proposal_of(const Cluster& cluster);

// Launches every node first, as a real cluster would, and then takes the steps. Pods that the gate refuses,
// also when tried again at the end, stay waiting. A node is not launched if it stays empty, or is of a
// special type that none of its pods needs. The result is valid whatever was proposed.
[[nodiscard]] Cluster replay(const Compiled& compiled, const Proposal& proposal);

}  // namespace nodesmith::solver
