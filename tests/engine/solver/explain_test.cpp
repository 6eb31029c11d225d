#include "solver/explain.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "solver/solve.hpp"
#include "two_types.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Explanation explanation_of(const ProblemBuilder& builder, std::string_view pod_name) {
  const Problem problem = builder.build();
  const auto pod = std::ranges::find(problem.pods, pod_name, &Pod::name) - problem.pods.begin();
  return explain(problem, {}, solve(problem), static_cast<PodIndex>(pod));
}

std::vector<std::string> lines_of(const Funnel& funnel) {
  std::vector<std::string> lines{concat(funnel.total)};
  for (const auto& [rule, removed] : funnel.steps) lines.push_back(concat("-", removed, " ", rule));
  lines.push_back(concat(funnel.left));
  return lines;
}

TEST(Explain, CountsTheOfferingsThatEachRuleRemoves) {
  const auto builder = two_types()
                           .instance_type("tiny", {.cpu = "250m"})
                           .daemon_set("logs", asking("500m"))
                           .pool({.name = "near", .requirements = {one_of(label::kZone, {"a", "b"})}})
                           .pool({.name = "tainted", .taints = {{"gpu"}}})
                           .pods("web", 1, asking("2", {.node_selector = in_zone("a")}));

  const Explanation explanation = explanation_of(builder, "web-0");

  EXPECT_THAT(lines_of(explanation.pools.at(0).offerings),
              ElementsAre("9", "-3 the pool requires topology.kubernetes.io/zone In [a, b]",
                          "-3 needs topology.kubernetes.io/zone=a", "-1 too small for the DaemonSet pods",
                          "-1 needs 2 cpu", "1"));
  EXPECT_EQ(explanation.pools.at(0).cheapest_type, "large");
  EXPECT_EQ(explanation.pools.at(0).cheapest_price, 0.5);
  EXPECT_THAT(
      lines_of(explanation.pools.at(1).offerings),
      ElementsAre("9", "-6 needs topology.kubernetes.io/zone=a", "-3 does not tolerate gpu:NoSchedule", "0"));
  EXPECT_EQ(explanation.reason,
            "NodePool near is the only one that can hold it; it is alone on a new large at $0.500 an hour, "
            "the pool's "
            "cheapest that holds it");
}

TEST(Explain, CountsTheExistingNodesThatEachRuleRemoves) {
  Node leaving = node_of("leaving", "4");
  leaving.deleting = true;
  const auto builder =
      two_types()
          .node(leaving)
          .node(node_of("far", "4", "b"))
          .node(node_of("tight", "1"))
          .node(node_of("taken", "4"))
          .node(node_of("free", "4"))
          .running("proxy", 1, "taken", {.host_ports = {{80}}})
          .pods("web", 1, asking("2", {.node_selector = in_zone("a"), .host_ports = {{80}}}));

  const Explanation explanation = explanation_of(builder, "web-0");

  EXPECT_THAT(lines_of(explanation.existing_nodes),
              ElementsAre("5", "-1 being deleted", "-1 needs topology.kubernetes.io/zone=a", "-1 needs 2 cpu",
                          "-1 host port 80/TCP", "1"));
  EXPECT_EQ(explanation.node, "free");
  EXPECT_THAT(explanation.reason, StartsWith("existing node free has room for it"));
}

TEST(Explain, FiltersAnUnschedulablePodWithThePlanInPlace) {
  const auto builder =
      two_types().pool({.name = "capped", .limits = resources({{"cpu", "11"}})}).pods("web", 2, asking("5"));

  const Explanation explanation = explanation_of(builder, "web-1");

  EXPECT_EQ(explanation.node, "");
  EXPECT_THAT(explanation.reason, EndsWith("has 3 left of its limit of 11 cpu"));
  EXPECT_THAT(lines_of(explanation.pools.at(0).offerings),
              ElementsAre("6", "-3 needs 5 cpu", "-3 beyond the pool's limit of 11 cpu", "0"));
}

TEST(Explain, ComparesASharedNodeWithOneOfItsOwn) {
  const auto builder = two_types().pods("web", 2, asking("1")).pods("db", 1, asking("6"));
  EXPECT_THAT(explanation_of(builder, "web-0").reason,
              EndsWith("it shares a new large at $0.500 an hour with 2 other pods; alone it would cost "
                       "$0.100 an hour on small"));
}

TEST(Explain, NamesTheWeightThatWonAndTheLimitThatOverruledIt) {
  const auto builder = two_types()
                           .pool({.name = "first", .weight = 50, .limits = resources({{"nodes", "1"}})})
                           .pool({.name = "rest"})
                           .pods("web", 2, asking("5"));
  EXPECT_THAT((std::vector{explanation_of(builder, "web-0").reason, explanation_of(builder, "web-1").reason}),
              ::testing::UnorderedElementsAre(
                  StartsWith("NodePool first has the highest weight (50) of the 2 that can hold it"),
                  StartsWith("NodePool first has a higher weight (50 to 0), but its limits are used up")));
}

TEST(Explain, SaysWhichPreferencesAreMetAndLost) {
  const auto builder =
      two_types().pods("web", 1, {.preferred_terms = {{90, in_zone("x")}, {10, in_zone("b")}}});
  EXPECT_THAT(
      explanation_of(builder, "web-0").reason,
      EndsWith("its preference for topology.kubernetes.io/zone=x (weight 90) is lost; its preference for "
               "topology.kubernetes.io/zone=b (weight 10) is met"));
}

TEST(Explain, GivesTheCountsOfASpread) {
  const auto builder = two_types().pods("web", 6, asking("1", {.spreads = {{zone_key, app("web")}}}));
  EXPECT_THAT(explanation_of(builder, "web-0").reason, HasSubstr("ends with 2 in a, 2 in b and 2 in c"));
}

TEST(Explain, KnowsTheNodesOfAStaticPool) {
  const auto builder = two_types().pool({.name = "fixed", .replicas = 2}).pods("web", 2, asking("2"));
  EXPECT_THAT(explanation_of(builder, "web-1").reason, StartsWith("static NodePool fixed launches fixed-"));
}

TEST(Explain, SaysThatARunningPodStays) {
  const Explanation explanation =
      explanation_of(two_types().node(node_of("old", "4")).running("db", 1, "old", {}), "db-0");
  EXPECT_EQ(explanation.node, "old");
  EXPECT_THAT(explanation.reason, StartsWith("it runs there already"));
}

TEST(Explain, RefusesAPlanWithoutThePod) {
  EXPECT_THROW(static_cast<void>(explain(two_types().pods("web", 1, {}).build(), {}, Plan(), 0)),
               std::invalid_argument);
}

}  // namespace
}  // namespace nodesmith::testing
