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
// Spread and pod affinity are checked by replaying Plan::placement_order. For a plan without one, an order
// is searched for. Of the options, only `headroom_percent`,
// `min_values_policy` and `node_cost` matter.
[[nodiscard]] std::vector<std::string> find_violations(const Problem& problem, const Plan& plan,
                                                       const SolveOptions& options = {});

// Gives the plan a placement order and its shares their cards, where it has none. Both pass the rules if any
// that were found do. The plan must point into the problem, and have each pending pod once.
void complete_plan(const Problem& problem, Plan& plan, const SolveOptions& options);

}  // namespace nodesmith
