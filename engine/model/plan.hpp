#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.hpp"
#include "model/pod.hpp"
#include "model/resources.hpp"

namespace nodesmith {

// What is bought for a new node. Nodes that are alike share one.
struct Launch {
  Index pool = kNone;           // In Problem::pools.
  Index instance_type = kNone;  // In that pool's catalog.
  Index offering = kNone;       // Of that type.
  double price = 0;
  Labels labels;  // Every label but the hostname.
};

struct NewNode {
  std::string name;  // Its hostname too.
  std::shared_ptr<const Launch> launch;
  // Types of the pool's catalog that would do as well, cheapest first, its own among them. Never null.
  std::shared_ptr<const std::vector<Index>> instance_type_options;
  bool min_values_relaxed = false;
  std::vector<PodIndex> pods;  // In Problem::pods.
};

struct ExistingNodeUse {
  NodeIndex node = kNone;  // In Problem::nodes.
  std::vector<PodIndex> pods;
};

struct UnschedulablePods {
  std::string reason;
  std::vector<PodIndex> pods;
};

struct PodCard {
  PodIndex pod = kNone;
  int card = 0;
};

// The prices of the new nodes with the costs that an objective adds to them.
struct ObjectiveValue {
  double value = 0;
  double lower_bound = 0;
};

// An answer to one Problem, whose lists it points into. Each pending pod appears exactly once.
struct Plan {
  std::vector<NewNode> new_nodes;
  std::vector<ExistingNodeUse> existing_nodes;
  std::vector<UnschedulablePods> unschedulable;
  std::vector<PodIndex> placement_order;  // If asked for: an order in which each pod passes every hard rule.
  double hourly_cost = 0;                 // The prices of the new nodes.
  double lower_bound = 0;                 // No valid plan that places the same pods has a lower hourly_cost.
  double node_cost = 0;                   // SolveOptions::node_cost times the new nodes.
  double solve_seconds = 0;
  bool interrupted = false;    // A stop request cut the improvement short. The plan is valid all the same.
  std::vector<PodCard> cards;  // Of pods that share a GPU, in the order of the pods.

  // The rest is of plans that a user's own code has had a hand in.
  std::string strategy_name;
  std::optional<ObjectiveValue> objective;
  std::vector<std::string> faults;  // Only an assignment can have any.
};

}  // namespace nodesmith
