#pragma once

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "solver/shortcuts.hpp"

// The solver: which nodes to launch, and where each pending pod goes.
//
// A solve has four steps. compile/ turns the Problem into numbers. A search proposes a placement: search/
// with pack/ for the cheapest plan, or first_fit/ for Karpenter's order. feasibility/ checks the proposal pod
// by pod, so a mistake in a search can cost money but cannot break a rule. finish/ writes the Plan, with a
// lower bound from bound/ and with reasons from explain/.
//
// To add a scheduling rule, start at compile/node_choices.hpp if it concerns a node's labels or taints, and
// at compile/relations.hpp if it counts other pods.
namespace nodesmith {

// Plans the problem's pending pods. Without a time limit, the result depends only on the problem and the
// options, and not on their `threads`. Throws std::invalid_argument for an option out of range.
[[nodiscard]] Plan solve(const Problem& problem, const SolveOptions& options = {}, Shortcuts shortcuts = {});

// The same, but the search begins with `start`, which has a placement order. Pods that break a rule there are
// placed anew.
[[nodiscard]] Plan improve(const Problem& problem, const SolveOptions& options, const Plan& start);

// The Plan::lower_bound of a plan that was made in any other way.
[[nodiscard]] double lower_bound_for(const Problem& problem, SolveOptions options, const Plan& plan);

// The Plan::lower_bound of any plan for all the pending pods. It tries harder the further that is from
// `cost`.
[[nodiscard]] double lower_bound_of(const Problem& problem, const SolveOptions& options, double cost,
                                    Shortcuts shortcuts = {});

// What the linear relaxation makes of the pending pods, at a fraction of the time of a plan.
struct Appraisal {
  double bound = 0;           // On a plan's prices and node costs.
  std::vector<double> worth;  // By shape: what one more pod would add to that.
};
[[nodiscard]] Appraisal appraise(const Problem& problem, const SolveOptions& options,
                                 Shortcuts shortcuts = {});

}  // namespace nodesmith
