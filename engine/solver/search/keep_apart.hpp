#pragma once

#include <functional>
#include <memory>

#include "solver/search/cheapest.hpp"

namespace nodesmith::solver {

// A solution, and the compiled problem that it points into.
struct SolvedProblem {
  std::unique_ptr<const Compiled> compiled;
  Solution solution;
};

// Keeping apart takes more nodes, and so can use up a limit or space that other pods needed. If `best` leaves
// more pods waiting than a search without it does, replaces it with one that gives it up: for the waiting
// pods' workloads if that is enough, else for those that compete with them, else for all.
void put_pods_before_keeping_apart(SolvedProblem& best, Shortcuts shortcuts,
                                   const std::function<SolvedProblem(Compiled)>& search);

}  // namespace nodesmith::solver
