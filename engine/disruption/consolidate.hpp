#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "disruption/blocker.hpp"
#include "disruption/drain_order.hpp"

// Consolidation from files: makes moves on a copy of the cluster until none is worth making, and then reports
// only the net change, with an order of draining that keeps to the budgets.
namespace nodesmith::disruption {

struct KeptNode {
  NodeIndex node = kNone;
  std::string reason;  // The first blocker in words. Older pickles have only this.
  std::vector<Blocker> blockers;
};

// The net change to a cluster in which nothing more is worth doing.
struct Consolidation {
  Plan plan;  // Places the pending pods, and those of the removed nodes.
  std::vector<NodeIndex> removed;
  std::vector<DrainStep> steps;  // Their launches are in Plan::new_nodes.
  std::vector<KeptNode> kept;    // Every other managed node.
  double cost_before = 0;        // An hour, of the managed nodes whose price is known.
  double cost_after = 0;
  std::int64_t evictions = 0;
  std::vector<Notice> notices;
};

// Takes every node to be past its consolidateAfter. With a time limit, half of what is left of it goes to
// each move. A stop request ends the search, and the moves so far are returned. Throws std::invalid_argument
// for an option out of range. Without `with_bound` the plan's lower bound is 0, and all else is the same.
[[nodiscard]] Consolidation consolidate(const Problem& problem, const Options& options,
                                        bool with_bound = true);

// The problem that Consolidation::plan answers: the removed nodes take no pod and are in no domain, and their
// pods are pending, as their successors would be. Positions are unchanged.
[[nodiscard]] Problem without_nodes(Problem problem, std::span<const NodeIndex> removed);

}  // namespace nodesmith::disruption
