#pragma once

#include "solver/explain.hpp"
#include "solver/feasibility/placement_state.hpp"

// For one pod, counts the offerings and the existing nodes that each rule removes.
namespace nodesmith::solver {

struct FunnelQuery {
  ClassIndex pod_class = kNone;
  const PodShape* shape = nullptr;
  // Leave out the rules between pods that placing other pods first could satisfy.
  bool only_lasting_rules = false;
};

// Sets the explanation's pools and existing nodes, as the rules check them in this placement state.
void add_funnels(const PlacementState& state, const FunnelQuery& query, Explanation& explanation);

}  // namespace nodesmith::solver
