#pragma once

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "solver/shortcuts.hpp"

namespace nodesmith::controller {

// For pods that kube-scheduler places. It fills nodes in its own way, and what it leaves over needs more
// nodes. So this tries the cheapest plan and looser ones on a model of it, and takes the one that costs
// least in the end.
[[nodiscard]] Plan plan_for_scheduler(const Problem& problem, const SolveOptions& options,
                                      Shortcuts shortcuts);

}  // namespace nodesmith::controller
