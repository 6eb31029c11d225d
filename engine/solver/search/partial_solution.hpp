#pragma once

#include <vector>

#include "solver/feasibility/placement_state.hpp"

// What the sequencer hands to the packer.
namespace nodesmith::solver {

// The packer's items: pods of one class whose domains are settled. Any node at these sites will do for them,
// as far as the rules between nodes go, so they can be packed with no regard to those rules.
struct ItemType {
  ClassIndex pod_class = kNone;
  SiteSet sites;
};

// A step whose pods have a host, or else belong to an item type.
struct PlannedStep {
  ClassIndex pod_class = kNone;
  HostIndex host = kNone;
  Index item_type = kNone;
  int pods = 0;
};

// An order of placing pods, in which some do not have their nodes yet.
struct PartialSolution {
  PlacementState state;  // The item types' pods count in its domains.
  std::vector<ItemType> item_types;
  std::vector<PlannedStep> steps;

  explicit PartialSolution(PlacementState start) : state(std::move(start)) {
    for (const auto& [pod_class, host, pods] : state.steps()) steps.push_back({pod_class, host, kNone, pods});
  }
};

}  // namespace nodesmith::solver
