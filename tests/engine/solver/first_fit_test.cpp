#include <gmock/gmock.h>

#include "base/text.hpp"
#include "solver/solve.hpp"
#include "two_types.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

// Each node that gets pods, as `pool/type: pod pod` or `name: pod pod`, and then the pods that get none.
std::vector<std::string> first_fit(const ProblemBuilder& builder) {
  const Problem problem = builder.build();
  const SolveOptions options{.strategy = Strategy::kFirstFit, .with_order = true};
  const Plan plan = solve(problem, options);
  EXPECT_THAT(find_violations(problem, plan, options), IsEmpty());
  std::vector<std::string> lines;
  const auto add = [&](std::string line, const std::vector<PodIndex>& pods) {
    for (const PodIndex pod : pods) line += concat(" ", problem.pods[pod].name);
    lines.push_back(std::move(line));
  };
  for (const auto& [node, pods] : plan.existing_nodes) add(problem.nodes[node].name + ":", pods);
  for (const NewNode& node : plan.new_nodes) {
    const NodePool& pool = problem.pools[node.launch->pool];
    add(concat(pool.name, "/", pool.catalog->types[node.launch->instance_type].name, ":"), node.pods);
  }
  for (const UnschedulablePods& group : plan.unschedulable) add("none:", group.pods);
  return lines;
}

TEST(FirstFit, GrowsANodeWhereSmallOnesWouldCostLess) {
  const auto builder = two_types().pods("web", 2, asking("2"));
  EXPECT_THAT(first_fit(builder), ElementsAre("default/large: web-0 web-1"));
  EXPECT_DOUBLE_EQ(solve(builder.build()).hourly_cost, 0.2);
}

TEST(FirstFit, PricesEachNodeAtItsCheapestType) {
  EXPECT_THAT(first_fit(two_types().pods("web", 5, asking("2"))),
              ElementsAre("default/large: web-0 web-1 web-2 web-3", "default/small: web-4"));
}

TEST(FirstFit, TakesTheLargestPodFirstWhateverItsPriority) {
  const auto builder = two_types()
                           .pool({.name = "capped", .limits = resources({{"nodes", "1"}})})
                           .pods("urgent", 1, asking("4", {.priority = 100}))
                           .pods("big", 1, asking("5"));
  EXPECT_THAT(first_fit(builder), ElementsAre("capped/large: big-0", "none: urgent-0"));
}

TEST(FirstFit, TriesInitializedNodesFirstAndThenNames) {
  Node starting = node_of("a-starting", "1");
  starting.initialized = false;
  const auto builder =
      two_types().node(starting).node(node_of("c", "1")).node(node_of("b", "1")).pods("web", 4, asking("1"));
  EXPECT_THAT(first_fit(builder),
              ElementsAre("a-starting: web-2", "c: web-1", "b: web-0", "default/small: web-3"));
}

TEST(FirstFit, JoinsTheNewNodeWithTheFewestPods) {
  const auto builder = two_types().pods("db", 2, asking("5")).pods("web", 2, asking("1"));
  EXPECT_THAT(first_fit(builder),
              UnorderedElementsAre("default/large: db-0 web-0", "default/large: db-1 web-1"));
}

TEST(FirstFit, ComesBackToAFullNodeWithASmallerPod) {
  const auto builder =
      two_types().pods("db", 2, asking("7")).pods("api", 1, asking("2")).pods("web", 2, asking("1"));
  EXPECT_THAT(first_fit(builder), UnorderedElementsAre("default/large: db-0 web-0",
                                                       "default/large: db-1 web-1", "default/small: api-0"));
}

TEST(FirstFit, TriesPoolsByWeightAndThenByTheLastName) {
  const auto builder =
      two_types()
          .pool({.name = "a", .weight = 1})
          .pool({.name = "b", .weight = 1, .requirements = {one_of(label::kInstanceType, {"large"})}})
          .pool({.name = "c"})
          .pods("web", 1, asking("1"));
  EXPECT_THAT(first_fit(builder), ElementsAre("b/large: web-0"));
}

TEST(FirstFit, OpensANodeInTheEmptiestDomain) {
  const PodShape shape = asking("5", {.spreads = {{zone_key, app("web"), 5}}});
  const Problem problem = two_types().pods("web", 6, shape).build();
  std::vector<std::string> zones;
  for (const NewNode& node : solve(problem, {.strategy = Strategy::kFirstFit}).new_nodes) {
    zones.push_back(node.launch->labels.get(label::kZone));
  }
  EXPECT_THAT(zones, UnorderedElementsAre("a", "a", "b", "b", "c", "c"));
}

TEST(FirstFit, BuysANodeBeforeItGivesAPreferenceUp) {
  const auto preferring = [](const std::string& zone) {
    return first_fit(
        two_types().node(node_of("old", "4")).pods("web", 1, {.preferred_terms = {{1, in_zone(zone)}}}));
  };
  EXPECT_THAT(preferring("b"), ElementsAre("default/small: web-0"));
  EXPECT_THAT(preferring("x"), ElementsAre("old: web-0"));
}

TEST(FirstFit, JoinsANodeWhenNoneMeetsAPreferredAffinity) {
  const PodShape shape{.preferred_affinity = {{1, {host_key, app("db")}}}};
  EXPECT_THAT(first_fit(two_types().node(node_of("old", "4")).pods("web", 1, shape)),
              ElementsAre("old: web-0"));
}

TEST(FirstFit, RetriesAFollowerOnceItsTargetIsPlaced) {
  const auto builder = two_types()
                           .pods("web", 1, asking("4", {.affinity = {{host_key, app("db")}}}))
                           .pods("db", 1, asking("1"));
  EXPECT_THAT(first_fit(builder), ElementsAre("default/large: web-0 db-0"));
}

TEST(FirstFit, StopsWhenAsked) {
  SolveControl control;
  control.stop = true;
  const Problem problem = two_types().pods("web", 1, {}).build();
  EXPECT_THROW(static_cast<void>(solve(problem, {.strategy = Strategy::kFirstFit, .control = &control})),
               Interrupted);
}

}  // namespace
}  // namespace nodesmith::testing
