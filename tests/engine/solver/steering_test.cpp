// What users steer a plan by: options, ratios, pools, limits and reservations, and rules at some scale.

#include <memory>

#include "base/text.hpp"
#include "solver/outcome.hpp"
#include "solver/two_types.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::Each;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// 4 CPUs at 1 an hour, or 0.4 as spot if asked.
ProblemBuilder single_type(double spot_price = 0) {
  return ProblemBuilder().instance_type("only", {.spot_price = spot_price});
}

TEST(Headroom, AQuarterLeavesThreeOfFourCpus) {
  const ProblemBuilder builder = single_type().pods("web", 12, asking("1"));
  EXPECT_EQ(Outcome(builder).plan.hourly_cost, 3);
  EXPECT_EQ(Outcome(builder, {.headroom_percent = 25}).plan.hourly_cost, 4);
  EXPECT_EQ(Outcome(builder, {.headroom_percent = 26}).plan.hourly_cost, 6);
}

TEST(Headroom, StaysFreeOnExistingNodes) {
  const Outcome outcome(single_type().node(node_of("old", "4")).pods("web", 4, asking("1")),
                        {.headroom_percent = 50});
  ASSERT_THAT(outcome.plan.existing_nodes, SizeIs(1));
  EXPECT_THAT(outcome.plan.existing_nodes[0].pods, SizeIs(2));
  EXPECT_THAT(outcome.plan.new_nodes, SizeIs(1));
}

TEST(NodeCost, BuysFewerNodesAndIsReportedApart) {
  const ProblemBuilder builder = two_types().pods("web", 16, asking("1"));
  EXPECT_EQ(Outcome(builder).nodes_by(label::kInstanceType), (Counts{{"small", 8}}));

  const Outcome outcome(builder, {.node_cost = 0.25});
  EXPECT_EQ(outcome.nodes_by(label::kInstanceType), (Counts{{"large", 2}}));
  EXPECT_DOUBLE_EQ(outcome.plan.hourly_cost, 1);
  EXPECT_DOUBLE_EQ(outcome.plan.node_cost, 0.5);
  EXPECT_LE(outcome.plan.lower_bound, 0.8 + 1e-9);  // The eight small nodes are a valid plan too.
}

PodShape mostly_spot() {
  return asking("1",
                {.ratio = RatioSpread{std::string(label::kCapacityType), {{"spot", 80}, {"on-demand", 20}}}});
}

TEST(Ratio, TenPodsAtEightyToTwentyAreEightAndTwo) {
  const Outcome outcome(single_type(0.4).pods("web", 10, mostly_spot()));
  EXPECT_EQ(outcome.pods_by(label::kCapacityType), (Counts{{"spot", 8}, {"on-demand", 2}}));
  EXPECT_DOUBLE_EQ(outcome.plan.hourly_cost, 1.8);
}

TEST(Ratio, CountsRunningPods) {
  Node old = node_of("old", "2");
  old.labels[label::kCapacityType] = "on-demand";
  const Outcome outcome(
      single_type(0.4).node(old).running("web", 2, "old", mostly_spot()).pods("web", 8, mostly_spot()));
  EXPECT_EQ(outcome.pods_by(label::kCapacityType), (Counts{{"spot", 8}}));
}

TEST(StaticPool, LaunchesItsMissingReplicasWithNoDemand) {
  Node old = node_of("old", "4");
  old.pool = "fixed";
  const Outcome outcome(single_type().pool({.name = "fixed", .replicas = 3}).node(old));
  EXPECT_EQ(outcome.nodes_by(label::kNodePool), (Counts{{"fixed", 2}}));
  EXPECT_EQ(outcome.plan.hourly_cost, 2);
  EXPECT_EQ(outcome.plan.lower_bound, 2);
}

TEST(StaticPool, IsFilledBeforeAnythingIsBought) {
  const Outcome outcome(single_type()
                            .pool({.name = "fixed", .replicas = 2})
                            .pool({.name = "elastic", .weight = 100})
                            .pods("web", 12, asking("1")));
  EXPECT_EQ(outcome.nodes_by(label::kNodePool), (Counts{{"fixed", 2}, {"elastic", 1}}));
}

TEST(StaticPool, LaunchesNothingWhereItsMinValuesCannotBeMet) {
  const Outcome outcome(single_type().pool(
      {.name = "fixed", .min_values = {{std::string(label::kInstanceType), 2}}, .replicas = 2}));
  EXPECT_TRUE(outcome.plan.new_nodes.empty());
}

TEST(StaticPool, NeverGrows) {
  const Outcome outcome(single_type().pool({.name = "fixed", .replicas = 2}).pods("web", 11, asking("1")));
  EXPECT_EQ(outcome.unplaced(), (Counts{{"web", 3}}));
}

TEST(Limits, GoToTheHighestPriorityFirst) {
  const Outcome outcome(single_type()
                            .pool({.name = "capped", .limits = resources({{"cpu", "400"}})})
                            .pods("low", 300, asking("500m"))
                            .pods("high", 150, asking("2", {.priority = 100}))
                            .pods("middle", 200, asking("1", {.priority = 10})));
  EXPECT_EQ(outcome.unplaced(), (Counts{{"middle", 100}, {"low", 300}}));
}

TEST(Limits, AWeightedPoolIsFilledAndThenOverflows) {
  const Outcome outcome(single_type(0.4)
                            .pool({.name = "dear",
                                   .weight = 10,
                                   .requirements = {one_of(label::kCapacityType, {"on-demand"})},
                                   .limits = resources({{"cpu", "200"}})})
                            .pool({.name = "cheap"})
                            .pods("web", 300, asking("1"))
                            .pods("api", 150, asking("2")));
  EXPECT_EQ(outcome.nodes_by(label::kNodePool), (Counts{{"dear", 50}, {"cheap", 100}}));
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
}

// Every pool's first type also has `count` reserved nodes in zone a.
Problem with_reservation(const ProblemBuilder& builder, int count) {
  Problem problem = builder.build();
  auto catalog = std::make_shared<Catalog>(*problem.pools[0].catalog);
  Requirements labels = in_zone("a");
  labels.add(one_of(label::kCapacityType, {"reserved"}));
  catalog->types[0].offerings.push_back({.requirements = std::make_shared<Requirements>(std::move(labels)),
                                         .price = 0.001,
                                         .reservation_id = "r-1",
                                         .reservation_count = count});
  for (NodePool& pool : problem.pools) pool.catalog = catalog;
  return problem;
}

TEST(Reservations, AreUsedUpBeforePaidCapacity) {
  const Outcome outcome(with_reservation(single_type(0.4).pods("web", 200, asking("1")), 30));
  EXPECT_EQ(outcome.nodes_by(label::kCapacityType), (Counts{{"reserved", 30}, {"spot", 20}}));
}

TEST(Reservations, AreSharedByThePools) {
  ProblemBuilder builder = single_type();
  for (const char* name : {"red", "blue"})
    builder.pool({.name = name})
        .pods(name, 12, asking("1", {.node_selector = {one_of(label::kNodePool, {name})}}));
  EXPECT_EQ(Outcome(with_reservation(builder, 4)).nodes_by(label::kCapacityType),
            (Counts{{"reserved", 4}, {"on-demand", 2}}));
}

TEST(Limits, ALimitThatOnlyATightPackingKeepsHoldsEveryPod) {
  // Two `spread` pods to a node make 25 nodes of 4 CPUs, and the others take the third place on 21 of them.
  const SpreadConstraint two_a_node{.topology_key = host_key, .selector = app("spread"), .max_skew = 2};
  const SpreadConstraint zones{
      .topology_key = std::string(label::kZone), .selector = app("spread"), .max_skew = 5};
  const Outcome outcome(ProblemBuilder()
                            .instance_type("two", {.cpu = "2", .price = 0.5})
                            .instance_type("four", {.cpu = "4", .price = 1})
                            .instance_type("eight", {.cpu = "8", .price = 2})
                            .daemon_set("agent", asking("100m"))
                            .pool({.name = "capped", .limits = resources({{"cpu", "100"}})})
                            .pods("spread", 50, asking("1", {.spreads = {two_a_node, zones}}))
                            .pods("plain", 21, asking("1")));
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
  EXPECT_EQ(outcome.plan.hourly_cost, 25);
}

TEST(SharedVolumeClaims, AnUnprovisionedClaimMaySettleOnANodeWithNoZone) {
  const Volume claim{.claim = "data", .settles_in_one_zone = true};
  const Outcome outcome(single_type()
                            .node({.name = "bare", .allocatable = resources({{"cpu", "4"}})})
                            .pods("web", 3, asking("1", {.volumes = {claim}})));
  EXPECT_THAT(outcome.plan.new_nodes, IsEmpty());
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
}

TEST(Daemons, PodsThatAvoidADaemonsRackPassOverAHeavierPoolThatHasRacks) {
  const Outcome outcome(single_type()
                            .daemon_set("agent", asking("100m"))
                            .pool({.name = "racked", .weight = 10, .requirements = {one_of("rack", {"r1"})}})
                            .pool({.name = "loose"})
                            .pods("shy", 60, asking("1", {.anti_affinity = {{"rack", app("agent")}}})));
  EXPECT_EQ(outcome.pods_by(label::kNodePool), (Counts{{"loose", 60}}));
}

TEST(OpenKeys, EachOfTwoHundredTeamsGetsOneNodeWhoseGapAFreePodFills) {
  ProblemBuilder builder =
      single_type().pool({.name = "teams", .requirements = {{"team", Operator::kExists}}});
  Counts expected;
  for (int team = 0; team < 200; ++team) {
    const std::string name = concat("team", team);
    builder.pods(name, 3, asking("1", {.node_selector = {one_of("team", {name})}}));
    expected[name] = 1;
  }
  const Outcome outcome(builder.pods("anywhere", 200, asking("1")));
  EXPECT_EQ(outcome.nodes_by("team"), expected);
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
}

TEST(OpenKeys, TooManyCombinationsToListStillPlaceEveryPod) {
  const std::vector<std::string> keys = {"team", "stage", "tier", "shard"};
  NodePool pool{.name = "open"};
  for (const std::string& key : keys) pool.requirements.add({key, Operator::kExists});
  ProblemBuilder builder = single_type().pool(pool);
  // 12 values of four keys are 20,736 combinations. Each `part` fits beside its `whole`.
  for (int number = 0; number < 12; ++number) {
    const std::string value = concat("v", number);
    PodShape whole = asking("1");
    for (const std::string& key : keys) whole.node_selector.add(one_of(key, {value}));
    builder.pods(concat("whole", number), 2, whole);
    builder.pods(concat("part", number), 2, asking("1", {.node_selector = {one_of("tier", {value})}}));
  }
  const Outcome outcome(builder);
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
  EXPECT_EQ(outcome.plan.hourly_cost, 12);
}

// The pods of `web` cannot run in zone c, and no node is there yet. The first one would be an empty domain.
TEST(Spread, ANodeThatFoundsADomainCostsNoOtherPodItsPlace) {
  const Taint reserved{.key = "batch"};
  const Outcome outcome(single_type(0.4)
                            .pool({.name = "main",
                                   .requirements = {one_of(label::kZone, {"a", "b"}),
                                                    one_of(label::kCapacityType, {"on-demand"})}})
                            .pool({.name = "batch", .requirements = in_zone("c"), .taints = {reserved}})
                            .pods("web", 40, asking("1", {.spreads = {{zone_key, app("web")}}}))
                            .pods("job", 40, asking("1", {.tolerations = {{.key = "batch"}}})));
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
  EXPECT_EQ(outcome.nodes_by(label::kNodePool), (Counts{{"main", 20}}));
}

TEST(Affinity, AHundredPairsEachShareANode) {
  ProblemBuilder builder = single_type();
  for (int pair = 0; pair < 100; ++pair) {
    const std::string cache = concat("cache", pair);
    builder.pods(cache, 1, asking("1500m"));
    builder.pods(concat("web", pair), 1, asking("500m", {.affinity = {{host_key, app(cache)}}}));
  }
  const Outcome outcome(builder);
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
  EXPECT_EQ(outcome.plan.hourly_cost, 50);
}

Problem with_two_attachments(const ProblemBuilder& builder) {
  Problem problem = builder.build();
  auto catalog = std::make_shared<Catalog>(*problem.pools[0].catalog);
  catalog->types[0].attach_limits["disk"] = 2;
  problem.pools[0].catalog = catalog;
  return problem;
}

TEST(Volumes, AttachLimitsHoldOnNewNodes) {
  const Outcome outcome(
      with_two_attachments(single_type().pods("db", 60, asking("100m", {.volumes = {{.driver = "disk"}}}))));
  EXPECT_THAT(outcome.plan.new_nodes, SizeIs(30));
  EXPECT_THAT(outcome.plan.new_nodes, Each(Field(&NewNode::pods, SizeIs(2))));
}

TEST(Volumes, ASharedClaimIsAttachedOnce) {
  ProblemBuilder builder = single_type();
  for (const char* name : {"red", "blue"})
    builder.pods(name, 20, asking("100m", {.volumes = {{.claim = name, .driver = "disk"}}}));
  const Outcome outcome(with_two_attachments(builder));
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
  EXPECT_EQ(outcome.plan.hourly_cost, 1);
}

TEST(Volumes, PodsOfAnUnprovisionedClaimShareAZone) {
  const Volume shared{.claim = "data", .settles_in_one_zone = true};
  const Outcome outcome(single_type().pods("web", 40, asking("1", {.volumes = {shared}})),
                        {.keep_apart = true});
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
  EXPECT_THAT(outcome.nodes_by(label::kZone), SizeIs(1));
}

TEST(NodeNames, AvoidThoseThatExistOrAreAskedFor) {
  const Outcome outcome(
      single_type()
          .node(node_of("default-1", "1"))
          .pods("pinned", 1, asking("1", {.node_selector = {one_of(host_key, {"default-2"})}}))
          .pods("web", 2, asking("4")));
  ASSERT_THAT(outcome.plan.new_nodes, SizeIs(2));
  EXPECT_EQ(outcome.plan.new_nodes[0].name, "default-3");
  EXPECT_EQ(outcome.plan.new_nodes[1].name, "default-4");
  EXPECT_EQ(outcome.unplaced(), (Counts{{"pinned", 1}}));
}

}  // namespace
}  // namespace nodesmith::testing
