#pragma once

#include <optional>
#include <string>
#include <vector>

#include "disruption/scheduling_simulation.hpp"
#include "disruption/shortfalls.hpp"

// Finds the next move. All candidates' pods are first planned afresh, or only appraised if they are many,
// which shows what each pod is worth and so how much of each node's price is waste. The nodes are ranked by
// waste for the disturbance that they cause. Then ever shorter prefixes of that ranking are simulated, and in
// a small cluster single nodes and pairs too. With Options::disruption_costs, Estimates choose what is
// simulated.
namespace nodesmith::disruption {

// What one search may touch.
struct Scope {
  std::vector<NodeIndex> candidates;  // Nodes that no blocker keeps.
  std::vector<bool> receives;         // By node: it may take their pods.
  std::vector<int> most_nodes;  // By pool. Empty: any number. For nodes that are not Ready, see Blockers.
  std::optional<std::int64_t> most_evictions;
  MoveBlocker blocker;
  bool quick = false;                // Only the likeliest moves are tried.
  bool takes_all_if_it_can = false;  // If all the candidates can go and that pays, no smaller move is tried.
  // The chosen move is solved again with full effort, for `seconds_to_refine` if that is above 0.
  bool refines = false;
  double seconds_to_refine = 0;
  // Whether one move may take nodes of pools between which none of its pods cross. Trouble in one of those
  // pools would then hold up the others.
  bool joins_pools = false;
  Shortfalls* shortfalls = nullptr;  // If given, what has lately fallen short is not tried again.
};

struct Finding {
  std::optional<Move> move;
  std::vector<Blocker> blockers;     // By node. Where there is no move, why each candidate stays.
  std::vector<std::string> reasons;  // The same in words.
  bool is_cut_short = false;  // By a stop request or Shortcuts::give_up_at. The move is the best so far.
};

// In both, `problem` has no pending pod, and `blockers` are of it.

// Empty nodes if there are any, and otherwise the move that saves the most for what it disturbs.
[[nodiscard]] Finding find_consolidation(const Problem& problem, const Blockers& blockers, const Scope& scope,
                                         const Options& options);

// Replaces as many candidates as the scope allows, whatever that costs, earlier ones first.
[[nodiscard]] Finding find_replacement(const Problem& problem, const Blockers& blockers, const Scope& scope,
                                       const Options& options);

}  // namespace nodesmith::disruption
