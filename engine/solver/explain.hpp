#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

// Why one pod got its node, or none: a sentence, and for each pool the offerings that each rule removed.
namespace nodesmith {

// Rules applied one after the other to a set of offerings or nodes.
struct Funnel {
  struct Step {
    std::string rule;
    std::size_t removed = 0;  // Of those that the earlier steps left; never 0.
  };

  std::size_t total = 0;
  std::vector<Step> steps;
  std::size_t left = 0;
};

struct PoolExplanation {
  Index pool = kNone;
  Funnel offerings;
  std::string cheapest_type;  // The cheapest offering that could hold the pod alone, if any is left.
  double cheapest_price = 0;
};

struct Explanation {
  std::string node;    // Where the pod runs or is planned; empty if it is unschedulable.
  std::string reason;  // Why it got that node, or none.
  std::vector<PoolExplanation> pools;
  Funnel existing_nodes;
};

// `plan` is what solve(problem, options) gave; one that cannot be throws std::invalid_argument. The funnels
// of an unschedulable pod check the cluster with the plan in place, and those of a placed pod the cluster
// before it. A running pod has none.
[[nodiscard]] Explanation explain(const Problem& problem, const SolveOptions& options, const Plan& plan,
                                  PodIndex pod);

}  // namespace nodesmith
