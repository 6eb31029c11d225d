#pragma once

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "solver/shortcuts.hpp"

namespace nodesmith {

// Plans the problem's pending pods. Without a time limit, the result depends only on the problem and the
// options, and not on their `threads`. Throws std::invalid_argument for an option out of range.
[[nodiscard]] Plan solve(const Problem& problem, const SolveOptions& options = {}, Shortcuts shortcuts = {});

}  // namespace nodesmith
