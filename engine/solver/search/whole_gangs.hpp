#pragma once

#include <functional>

#include "model/plan.hpp"
#include "model/problem.hpp"
#include "solver/shortcuts.hpp"

namespace nodesmith::solver {

// A plan in which the pending pods of each gang all have a place, or none has. The searches know only single
// pods, so `solve` is called again with the gangs ruled out that cannot be whole.
[[nodiscard]] Plan solve_with_whole_gangs(const Problem& problem, Effort effort,
                                          const std::function<Plan(const Problem&)>& solve);

}  // namespace nodesmith::solver
