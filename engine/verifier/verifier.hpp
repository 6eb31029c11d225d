#pragma once

#include <string>
#include <vector>

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// Every way in which the plan breaks a hard rule, as one sentence each; none for a valid plan. Says nothing
// of preferences or of how good the plan is, and shares no code with the solver.
//
// Spread and pod affinity are checked by replaying Plan::placement_order. A plan without one is replayed node
// by node, and is reported as needing one if that fails. Of the options, only `headroom_percent`,
// `min_values_policy` and `node_cost` matter.
[[nodiscard]] std::vector<std::string> find_violations(const Problem& problem, const Plan& plan,
                                                       const SolveOptions& options = {});

}  // namespace nodesmith
