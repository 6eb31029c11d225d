#pragma once

#include <cstdint>

#include "solver/deadline.hpp"
#include "solver/search/chooser.hpp"
#include "solver/search/partial_solution.hpp"

// The greedy construction of a plan. Spreads and affinities hold or fail by the order of placement, so this
// is where that order is decided.
namespace nodesmith::solver {

enum class ClassOrder : std::uint8_t {
  kConstrainedFirst,  // For when all pods fit.
  kSmallestFirst,     // For when they do not: by priority, and then so that the most pods get a place.
  kLargestFirst,      // The same, for space that small pods would fragment.
};

struct Sequencing {
  // Settle only the domains, and leave the nodes to the packer. Pods that need a neighbour on their node get
  // theirs all the same.
  bool defer_nodes = false;
  ClassOrder order = ClassOrder::kConstrainedFirst;
  HeuristicOptions heuristics;
};

// Takes the waiting pods one after the other, each to the best place that the feasibility check allows at
// that moment.
[[nodiscard]] PartialSolution sequence(PlacementState start, const Sequencing& how, const Deadline& deadline);

}  // namespace nodesmith::solver
