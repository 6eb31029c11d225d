#pragma once

#include "solver/explain.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

struct FunnelQuery {
  Index pod_class = kNone;
  const PodShape* shape = nullptr;
  // Leave out the rules between pods that placing other pods first could satisfy.
  bool only_lasting_rules = false;
};

// Sets the explanation's pools and existing nodes, as the rules judge them in this state of the cluster.
void add_funnels(const Cluster& cluster, const FunnelQuery& query, Explanation& explanation);

}  // namespace nodesmith::solver
