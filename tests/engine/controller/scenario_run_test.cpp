#include "simulation/scenario_run.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "controller/scene.hpp"
#include "loader/load.hpp"

namespace nodesmith::testing {
namespace {

using simulation::History;
using simulation::Scenario;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr double kHour = 3600;
const std::string kConsolidatesFreely = "consolidateAfter: 0s, budgets: [{nodes: 100%}]";
const std::string kSpot = "{key: karpenter.sh/capacity-type, operator: In, values: [spot]}";

History play(const std::string& manifests, Scenario scenario) {
  LoadedProblem loaded = load(
      {.sources = {Source::of_text("cluster", manifests + "{apiVersion: karpenter.kwok.sh/v1alpha1, kind: "
                                                          "KWOKNodeClass, metadata: {name: default}}")}});
  for (NodePool& pool : loaded.problem.pools) pool.catalog = small_catalog();
  for (Node& node : loaded.problem.nodes) node.price = 0.16;
  scenario.boot_least = scenario.boot_most = 40;
  simulation::SimulationControl control;
  return run_scenario(loaded.problem, loaded.pool_manifests, scenario, {.threads = 1}, control);
}

// A c4 in zone a, with one pod of `web` on it.
std::string running_node(const std::string& name) {
  return concat(
      "{apiVersion: v1, kind: Node, metadata: {name: ", name,
      ", labels: {karpenter.sh/nodepool: default, karpenter.sh/initialized: 'true', "
      "karpenter.sh/registered: 'true', karpenter.sh/capacity-type: on-demand, "
      "node.kubernetes.io/instance-type: c4, topology.kubernetes.io/zone: a}}, status: {allocatable: "
      "{cpu: 4, memory: 8Gi, pods: 110}, conditions: [{type: Ready, status: 'True'}]}}\n---\n",
      "{apiVersion: v1, kind: Pod, metadata: {name: web-on-", name,
      ", labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, "
      "controller: true}]}, spec: {nodeName: ",
      name,
      ", containers: [{name: main, resources: {requests: {cpu: 1}}}]}, status: {phase: Running}}\n---\n");
}

TEST(ScenarioRun, BillsANodeFromItsLaunchAndTimesAPodUntilItHasIt) {
  const History history = play(pool_yaml() + workload_yaml({"web", 1, "cpu: 1, memory: 2Gi"}),
                               {.duration = 10 * kHour, .sample_seconds = kHour});
  EXPECT_NEAR(history.total_cost, 0.8, 1e-4);
  EXPECT_DOUBLE_EQ(history.final_hourly_cost, 0.08);
  EXPECT_NEAR(history.pending_seconds.max, 41, 1.5);
  EXPECT_NEAR(history.mean.cpu_utilisation, 0.5, 1e-3);
  EXPECT_NEAR(history.cost_by_workload.at({"default", "web"}), 0.4, 1e-3);
  EXPECT_NEAR(history.idle_cost, 0.4, 1e-3);
  EXPECT_EQ(history.nodes_launched, 1);
  ASSERT_EQ(history.timeline.size(), 10);
  EXPECT_NEAR(history.timeline.back().levels.hourly_cost, 0.08, 1e-12);
}

TEST(ScenarioRun, ScalesAWorkloadUpFromNothingAndBackDown) {
  const History history =
      play(pool_yaml({.disruption = kConsolidatesFreely}) + workload_yaml({"web", 0, "cpu: 2"}),
           {.duration = 4 * kHour,
            .sample_seconds = kHour,
            .scalings = {{3 * kHour, "default/web", 0}, {kHour, "default/web", 8}}});
  EXPECT_NEAR(history.total_cost, 2 * 0.64, 0.02);
  EXPECT_EQ(history.pods_started, 8);
  EXPECT_EQ(history.final_hourly_cost, 0);
  EXPECT_EQ(history.timeline.front().levels.nodes, 0);
}

TEST(ScenarioRun, StartsFromTheRunningNodesAndConsolidatesThem) {
  const std::string nodes = running_node("one") + running_node("two");
  const History kept = play(pool_yaml() + nodes, {});
  EXPECT_NEAR(kept.total_cost, 0.32, 1e-9);
  EXPECT_EQ(kept.pods_started + kept.nodes_launched, 0);
  const History merged = play(pool_yaml({.disruption = kConsolidatesFreely}) + nodes, {});
  EXPECT_DOUBLE_EQ(merged.final_hourly_cost, 0.08);
  EXPECT_EQ(merged.evictions, 2);
  EXPECT_NEAR(merged.timeline.back().levels.pods, 2, 1e-9);
  const History annotated = play(
      pool_yaml({.disruption = kConsolidatesFreely}) + nodes + budget_yaml("web", "minAvailable: 2"), {});
  EXPECT_EQ(annotated.evictions, 0);
}

TEST(ScenarioRun, ReservesForDaemonsAndRunsThem) {
  const History history = play(pool_yaml() + workload_yaml({"web", 1, "cpu: 2"}) +
                                   workload_yaml({.name = "logs", .requests = "cpu: 1", .kind = "DaemonSet"}),
                               {});
  EXPECT_DOUBLE_EQ(history.final_hourly_cost, 0.16);
  EXPECT_NEAR(history.timeline.back().levels.cpu_utilisation, 0.75, 1e-9);
}

TEST(ScenarioRun, BillsRunningNodesAtAChangedPrice) {
  const Labels on_demand{{kCapacityTypeLabel, "on-demand"}};
  const History history =
      play(pool_yaml() + workload_yaml({}),
           {.duration = 3 * kHour, .price_changes = {{kHour, on_demand, 3}, {2 * kHour, on_demand, 2}}});
  EXPECT_NEAR(history.total_cost, 0.08 * (1 + 3 + 2), 1e-4);
}

TEST(ScenarioRun, MakesAPodWaitOutAShortage) {
  const History history =
      play(pool_yaml() + workload_yaml({.spec = "nodeSelector: {topology.kubernetes.io/zone: a}"}),
           {.duration = 2 * kHour, .shortages = {{0, kHour, {{kZoneLabel, "a"}}}}});
  EXPECT_GT(history.pending_seconds.max, kHour);
  EXPECT_LT(history.pending_seconds.max, kHour + 300);
  EXPECT_EQ(history.nodes_launched, 1);
  EXPECT_TRUE(history.unschedulable.empty());
}

TEST(ScenarioRun, InterruptsOnlySpotNodesAndAtTheGivenRate) {
  const Scenario scenario{.duration = 200 * kHour, .sample_seconds = kHour, .interruptions_per_hour = 0.5};
  EXPECT_EQ(play(pool_yaml() + workload_yaml({}), scenario).interruptions, 0);
  const History history = play(pool_yaml({.requirements = kSpot}) + workload_yaml({}), scenario);
  EXPECT_NEAR(static_cast<double>(history.interruptions), 100, 30);
  EXPECT_EQ(history.nodes_launched, history.interruptions + 1);
}

TEST(ScenarioRun, PlaysArrivalsAndDeparturesAndSaysWhyAPodWaits) {
  const History history = play(pool_yaml({.disruption = kConsolidatesFreely}),
                               {.duration = 3 * kHour,
                                .visits = {{0, kHour, "batch/job", "", {{"cpu", "4"}}},
                                           {kHour, 2 * kHour, "batch/job", "", {{"cpu", "4"}}},
                                           {0, std::nullopt, "batch/huge", "", {{"cpu", "99"}}}}});
  EXPECT_EQ(history.pods_started, 2);
  EXPECT_EQ(history.final_hourly_cost, 0);
  EXPECT_DOUBLE_EQ(history.pending_seconds.max, 3 * kHour);
  EXPECT_THAT(history.unschedulable, ElementsAre(FieldsAre("batch/huge", HasSubstr("99"), std::nullopt)));
}

TEST(ScenarioRun, FollowsFromTheSeed) {
  const auto told = [](std::uint64_t seed) {
    History history = play(
        pool_yaml({.requirements = kSpot, .disruption = kConsolidatesFreely}) + workload_yaml({"web", 30}),
        {.duration = 5 * kHour,
         .seed = seed,
         .interruptions_per_hour = 1,
         .scalings = {{kHour, "default/web", 9}}});
    history.simulate_seconds = 0;
    history.seed = 0;
    return to_json(history);
  };
  EXPECT_EQ(told(1), told(1));
  EXPECT_NE(told(1), told(2));
}

TEST(ScenarioRun, NamesWhatTheProblemLacks) {
  const std::string cluster = pool_yaml() + workload_yaml({});
  EXPECT_THAT([&] { play(cluster, {.scalings = {{0, "default/wbe", 1}}}); },
              ThrowsMessage<InputError>(HasSubstr("did you mean default/web?")));
  EXPECT_THAT([&] { play(cluster, {.shortages = {{0, 1, {{kZoneLabel, "z"}}}}}); },
              ThrowsMessage<InputError>(HasSubstr("no offering has topology.kubernetes.io/zone=z")));
}

// 10 CPUs cost least as a c8 and a c2, but Karpenter buys one node at a time, and replaces with only one.
TEST(ScenarioRun, LikeKarpenterStopsWhereOneCheaperNodeWillNotDo) {
  const std::string cluster = pool_yaml({.disruption = kConsolidatesFreely}) + workload_yaml({"web", 10});
  EXPECT_DOUBLE_EQ(play(cluster, {}).final_hourly_cost, 0.4);
  EXPECT_DOUBLE_EQ(play(cluster, {.karpenter_like = true}).final_hourly_cost, 0.64);
  EXPECT_DOUBLE_EQ(
      play(cluster, {.karpenter_like = true, .scalings = {{600, "default/web", 3}}}).final_hourly_cost, 0.16);
}

}  // namespace
}  // namespace nodesmith::testing
