#pragma once

#include <vector>

#include "solver/feasibility/placement_state.hpp"

// What the sequencer hands to the packer.
namespace nodesmith::solver {

// So many pods of a class.
struct ClassCount {
  ClassIndex pod_class = kNone;
  int pods = 0;

  auto operator<=>(const ClassCount&) const = default;
  friend void hash_into(Hasher& hasher, const ClassCount& some) { hasher.add(some.pod_class).add(some.pods); }
};

// The packer's items: pods of one class whose domains are settled. Any node at these sites will do for them,
// as far as the rules between nodes go, so they can be packed with no regard to those rules.
struct ItemType {
  ClassIndex pod_class = kNone;  // Of a group, that of its first member.
  SiteSet sites;
  // If the item is a *group*: the pods that hostname affinities tie together. It counts as one pod.
  std::vector<ClassCount> group;
};

// A step whose pods have a host, or else belong to an item type or a group.
struct PlannedStep {
  ClassIndex pod_class = kNone;
  HostIndex host = kNone;
  Index item_type = kNone;
  int pods = 0;
  Index group = kNone;  // The packer's number for the group of which its pod is a member.
};

// An order of placing pods, in which some do not have their nodes yet.
struct PartialSolution {
  PlacementState state;  // The item types' pods count in its domains.
  std::vector<ItemType> item_types;
  std::vector<PlannedStep> steps;
  // The hosts from here on only say which pods belong together. The packer does not buy them.
  HostIndex first_provisional_host = kNone;

  explicit PartialSolution(PlacementState start) : state(std::move(start)) {
    for (const auto& [pod_class, host, pods] : state.steps()) steps.push_back({pod_class, host, kNone, pods});
  }
};

}  // namespace nodesmith::solver
