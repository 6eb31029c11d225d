#pragma once

#include <vector>

#include "disruption/blockers.hpp"
#include "disruption/move.hpp"

namespace nodesmith::disruption {

// Some nodes of a move, with what replaces them. Prices are an hour, with any cost for each node.
struct MovePart {
  std::vector<NodeIndex> removed;
  std::vector<Index> launched;  // In Plan::new_nodes.
  double removed_price = 0;
  double launched_price = 0;
  double disruption_cost = 0;

  [[nodiscard]] double saving() const { return removed_price - launched_price; }
  void add(const MovePart& other);
};

[[nodiscard]] bool saves_enough(double saving, double removed_price, const Options& options);

// The connected components of a move, in which a removed node is linked to the new nodes that take its pods.
[[nodiscard]] std::vector<MovePart> parts_of(const Problem& problem, const Move& move,
                                             const Options& options);

// What is left of a move without the parts that do not pay for themselves. Pools between which no pod crosses
// are judged apart, and unless `joins_pools` only those that save the most are left.
[[nodiscard]] MovePart worthwhile_parts(const Problem& problem, const Blockers& blockers, const Move& move,
                                        const std::vector<MovePart>& parts, const Options& options,
                                        bool joins_pools);

// For each new node, a removed one of the same pool and type if there is one: those with the most pods first.
[[nodiscard]] std::vector<NodeIndex> twins_in(const Problem& problem, const Blockers& blockers,
                                              std::vector<NodeIndex> removed,
                                              const std::vector<NewNode>& new_nodes);

}  // namespace nodesmith::disruption
