#include "solver/explain.hpp"

#include <gmock/gmock.h>

#include "property/dump.hpp"
#include "property/generator.hpp"
#include "property/seeds.hpp"
#include "solver/solve.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::ContainsRegex;

std::size_t places_left(const Explanation& explanation) {
  std::size_t left = explanation.existing_nodes.left;
  for (const PoolExplanation& pool : explanation.pools) left += pool.offerings.left;
  return left;
}

TEST(SmallProblems, FunnelsAgreeWithThePlanAndItsReasons) {
  for (const auto seed : seeds("NODESMITH_EXPLAINED_PROBLEMS", 500)) {
    const Problem problem = varied(small_problem(seed), seed);
    const SolveOptions options = random_options(seed);
    const Plan plan = solve(problem, options);
    for (const auto& [node, pods] : plan.existing_nodes) {
      ASSERT_GT(explain(problem, options, plan, pods.front()).existing_nodes.left, 0) << "seed " << seed;
    }
    for (const NewNode& node : plan.new_nodes) {
      if (problem.pools[node.launch->pool].replicas) continue;
      // A pod that fills a gap on a special type could not have had it bought.
      const auto could_have_it_bought = [&](PodIndex pod) {
        const Explanation explanation = explain(problem, options, plan, pod);
        const PoolExplanation& pool = explanation.pools.at(node.launch->pool);
        const bool fills_a_gap = explanation.reason.find("spare room") != std::string::npos;
        EXPECT_TRUE(fills_a_gap || (pool.offerings.left > 0 && pool.cheapest_price <= node.launch->price))
            << "seed " << seed;
        return !fills_a_gap;
      };
      ASSERT_TRUE(std::ranges::any_of(node.pods, could_have_it_bought)) << "seed " << seed;
    }
    for (const auto& [reason, pods] : plan.unschedulable) {
      if (places_left(explain(problem, options, plan, pods.front())) == 0) continue;
      // Only the rules of other pods can keep out a pod that passes its own.
      ASSERT_THAT(reason, ContainsRegex("would break|no order was found")) << "seed " << seed << '\n'
                                                                           << dump(problem, plan);
    }
  }
}

}  // namespace
}  // namespace nodesmith::testing
