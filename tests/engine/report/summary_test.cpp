#include "report/summary.hpp"

#include <gmock/gmock.h>

#include "support/builder.hpp"

namespace nodesmith {
namespace {

using ::testing::ElementsAre;
using testing::ProblemBuilder;
using testing::resources;

NewNode node_in(const std::string& zone, double price, std::vector<PodIndex> pods) {
  Launch launch{.pool = 0,
                .instance_type = 0,
                .offering = 0,
                .price = price,
                .labels = {{std::string(label::kZone), zone}}};
  return {.launch = std::make_shared<Launch>(std::move(launch)), .pods = std::move(pods)};
}

ProblemBuilder with_one_type() { return ProblemBuilder().instance_type("four", {.cpu = "4"}); }

TEST(Summary, GroupsLikeNodesMostExpensiveFirstAndCountsDaemonsInTheirUsage) {
  const Problem problem = with_one_type()
                              .pods("web", 4, {.requests = resources({{"cpu", "1"}})})
                              .daemon_set("logs", {.requests = resources({{"cpu", "1"}})})
                              .daemon_set("elsewhere", {.requests = resources({{"cpu", "1"}}),
                                                        .node_selector = {testing::one_of("gpu", {"yes"})}})
                              .build();
  const Plan plan{.new_nodes = {node_in("a", 1, {0}), node_in("b", 1, {1}), node_in("b", 1, {2, 3})}};

  const Summary summary = summarize(problem, plan);

  ASSERT_EQ(summary.groups.size(), 2);
  const NodeGroup& most_expensive = summary.groups[0];
  EXPECT_EQ(most_expensive.zone, "b");
  EXPECT_EQ(most_expensive.nodes, 2);
  EXPECT_EQ(most_expensive.pods, 3);
  EXPECT_DOUBLE_EQ(most_expensive.hourly_cost, 2);
  EXPECT_DOUBLE_EQ(most_expensive.usage.get("cpu"), 5.0 / 8);
  EXPECT_DOUBLE_EQ(summary.usage.get("cpu"), 7.0 / 12);
}

TEST(Summary, CountsWorkloadsThatOneNodeHoldsEntirely) {
  const Problem problem = with_one_type()
                              .node({.name = "old"})
                              .pods("together", 2, {})
                              .pods("apart", 2, {})
                              .pods("single", 1, {})
                              .pods("grown", 1, {})
                              .running("grown", 1, "old", {})
                              .running("untouched", 2, "old", {})
                              .build();
  const Plan plan{.new_nodes = {node_in("a", 1, {0, 1, 2, 4, 5}), node_in("a", 1, {3})}};

  const Summary summary = summarize(problem, plan);

  EXPECT_EQ(summary.replicated_workloads, 3);
  EXPECT_EQ(summary.workloads_on_one_node, 1);
}

TEST(Summary, MergesEqualReasonsAndKeepsBuffersApart) {
  Problem problem = with_one_type().pods("web", 5, {}).pods("spare", 2, {}).build();
  problem.pods[5].buffer = problem.pods[6].buffer = true;
  const Plan plan{.unschedulable = {{"rare", {0}}, {"common", {1, 2, 5, 6}}, {"common", {3, 4}}}};

  const Summary summary = summarize(problem, plan);

  EXPECT_EQ(summary.totals.unschedulable, 5);
  EXPECT_EQ(summary.totals.buffers_unplaced, 2);
  ASSERT_EQ(summary.reasons.size(), 3);
  EXPECT_EQ(summary.reasons[0].count, 4);
  EXPECT_THAT(summary.reasons[0].examples, ElementsAre("default/web-1", "default/web-2", "default/web-3"));
  EXPECT_EQ(summary.reasons[1].reason, "rare");
  EXPECT_TRUE(summary.reasons[2].buffers);
}

TEST(Comparison, CountsNodeCostsOnBothSides) {
  const Comparison comparison{.cheapest = {.hourly_cost = 5, .node_cost = 1},
                              .first_fit = {.hourly_cost = 7.5, .node_cost = 0.5}};
  EXPECT_DOUBLE_EQ(comparison.hourly_saving(), 2);
  EXPECT_DOUBLE_EQ(comparison.saving_percent(), 25);
  EXPECT_DOUBLE_EQ(Comparison{}.saving_percent(), 0);
}

}  // namespace
}  // namespace nodesmith
