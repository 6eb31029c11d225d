#include <algorithm>

#include "disruption/clusters.hpp"
#include "disruption/focused_problem.hpp"
#include "disruption/state.hpp"
#include "model/applying.hpp"
#include "support/families.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::disruption {
namespace {

// A cluster that a plan of all kinds of rules has made, with a port for some of the pods.
Problem started(testing::Family family) {
  Problem problem = testing::generate(family, 2000);
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    if (at % 7 == 0 && family == testing::Family::kFleet)
      problem.shapes.edit(at).host_ports = {{8000 + static_cast<int>(at % 5)}};
  }
  const Plan plan = solve(problem, {.headroom_percent = 20});
  const std::vector<NodeIndex> nodes = destinations(problem, plan);
  const ShapeIndex first_daemon_shape = add_daemon_shapes(problem);
  for (PodIndex pod = 0; pod < nodes.size(); ++pod) problem.pods[pod].node = nodes[pod];
  for (const NewNode& node : plan.new_nodes) add_started_node(problem, node, first_daemon_shape);
  return problem;
}

TEST(LargeClusters, AFocusedSolveIsOneOfTheWholeProblem) {
  for (const testing::Family family :
       {testing::Family::kFleet, testing::Family::kSpread, testing::Family::kBeside}) {
    const Problem problem = started(family);
    const Blockers blockers(problem, Time());
    const SolveOptions options{.keep_apart = true, .with_order = true};
    FocusedProblem focused(problem);
    for (NodeIndex first = 0; first < 24; first = NodeIndex(first + 3)) {
      const std::vector<NodeIndex> nodes{first, NodeIndex(first + 1), NodeIndex(first + 2)};
      Problem whole = problem;
      std::vector<FocusedProblem::MovingPod> leaving;
      for (const NodeIndex node : nodes) {
        whole.nodes[node].deleting = true;
        for (const PodIndex pod : blockers.pods_of(node)) {
          leaving.push_back({pod, problem.pods[pod].shape});
          whole.pods[pod].node = kNone;
        }
      }
      const Plan plan = focused.solve_without(nodes, leaving, options, {});
      EXPECT_THAT(find_violations(whole, plan, options), IsEmpty());
      EXPECT_EQ(destinations(whole, plan), destinations(whole, solve(whole, options)));
    }
  }
}

TEST(LargeClusters, EndNearTheCostOfAFreshPlan) {
  Problem problem = testing::generate_running(6000);
  const Consolidation result = consolidated(problem);
  problem.nodes.clear();
  for (Pod& pod : problem.pods) pod.node = kNone;
  EXPECT_LE(result.cost_after, 1.02 * solve(problem).hourly_cost);
}

TEST(LargeClusters, NoTimeAtAllStillGivesAFirstMoveOfAFewNodes) {
  const Problem problem = testing::generate_running(6000);
  const Consolidation result = consolidated(problem, {.solve = {.time_limit_seconds = 1e-9}});
  EXPECT_LT(result.cost_after, result.cost_before);
  EXPECT_LT(result.evictions, 1100);
  EXPECT_EQ(result.kept.front().reason, "the search was cut short");
}

TEST(LargeClusters, ABudgetOfOneNodeGivesAStepForEach) {
  Problem problem = testing::generate_running(3000);
  problem.pools.front().disruption.budgets = {{.nodes = CountOrPercent{1}}};
  const Consolidation result = consolidated(problem);
  EXPECT_EQ(result.removed.size(), problem.nodes.size());
  EXPECT_TRUE(
      std::ranges::all_of(result.steps, [](const DrainStep& step) { return step.remove.size() <= 1; }));
}

// Too many pods to plan them all for one move, so the nodes are ranked by an appraisal.
TEST(LargeClusters, FewEvictionsGoToTheEmptiestNodes) {
  Problem problem = testing::generate_running(6000);
  const NodeIndex emptiest(100);
  int left = 0;
  std::erase_if(problem.pods, [&](const Pod& pod) { return pod.node == emptiest && ++left > 2; });
  const Consolidation result = consolidated(problem, {.max_evictions = 10});
  EXPECT_THAT(result.removed, ElementsAre(emptiest));
}

}  // namespace
}  // namespace nodesmith::disruption
