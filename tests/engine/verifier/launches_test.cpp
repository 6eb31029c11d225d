#include <memory>

#include "verifier/plan_builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

// A valid plan for each test to spoil.
struct Bookkeeping : ::testing::Test {
  Problem problem =
      small_nodes().node(node_in("old", "a")).pods("web", 2, {}).running("db", 1, "old", {}).build();
  Plan plan = PlanBuilder(problem).launch({}, {"web-0", "web-1"}).plan();

  [[nodiscard]] std::vector<std::string> violations() const { return find_violations(problem, plan); }
  Launch& launch() {
    const auto copy = std::make_shared<Launch>(*plan.new_nodes[0].launch);
    plan.new_nodes[0].launch = copy;
    return *copy;
  }
};

TEST_F(Bookkeeping, AValidPlanPasses) { EXPECT_THAT(violations(), IsEmpty()); }

TEST_F(Bookkeeping, APendingPodMayNotBeMissing) {
  plan.new_nodes[0].pods.pop_back();
  EXPECT_THAT(violations(), reports("default/web-1 appears 0 times"));
}

TEST_F(Bookkeeping, APodMayNotAppearTwice) {
  plan.unschedulable.push_back({"too big", {0}});
  EXPECT_THAT(violations(), reports("default/web-0 appears 2 times"));
}

TEST_F(Bookkeeping, ARunningPodMayNotMove) {
  plan.new_nodes[0].pods.emplace_back(2U);
  EXPECT_THAT(violations(), reports("default/db-0 is in the plan but is not pending"));
}

TEST_F(Bookkeeping, AnUnschedulablePodNeedsAReason) {
  plan = {.unschedulable = {{"", {0, 1}}}};
  EXPECT_THAT(violations(), reports("for no reason"));
}

TEST_F(Bookkeeping, AnUnknownPodIsReported) {
  plan.new_nodes[0].pods.emplace_back(99U);
  EXPECT_THAT(violations(), reports("no pod number 99"));
}

TEST_F(Bookkeeping, AnUnknownNodeIsReported) {
  plan.existing_nodes.push_back({.node = 7});
  EXPECT_THAT(violations(), reports("no node number 7"));
}

TEST_F(Bookkeeping, AnUnknownOfferingIsReported) {
  launch().offering = 99;
  EXPECT_THAT(violations(), reports("no such pool, instance type or offering"));
}

TEST_F(Bookkeeping, ANewNodeMayNotTakeAnExistingName) {
  plan.new_nodes[0].name = "old";
  EXPECT_THAT(violations(), reports("'old' is empty or taken"));
}

TEST_F(Bookkeeping, ThePriceIsThatOfTheOffering) {
  plan.hourly_cost = launch().price = 0.5;
  EXPECT_THAT(violations(), reports("its price is 0.5"));
}

TEST_F(Bookkeeping, TheCostIsTheSumOfThePrices) {
  plan.hourly_cost = 2;
  EXPECT_THAT(violations(), reports("add up to 1.0"));
}

TEST_F(Bookkeeping, TheBoundIsAtMostTheCost) {
  plan.lower_bound = 1.001;
  EXPECT_THAT(violations(), reports("lower bound"));
}

TEST_F(Bookkeeping, TheNodeCostFollowsTheOption) {
  EXPECT_THAT(find_violations(problem, plan, {.node_cost = 0.25}), reports("node cost"));
  plan.node_cost = 0.25;
  EXPECT_THAT(find_violations(problem, plan, {.node_cost = 0.25}), IsEmpty());
}

TEST_F(Bookkeeping, TheOrderListsEveryPlacedPodOnce) {
  plan.placement_order = {0, 0};
  EXPECT_THAT(violations(), reports("placement order is not the placed pods"));
}

TEST_F(Bookkeeping, LabelsAgreeWithThePool) {
  launch().labels.erase(label::kNodePool);
  EXPECT_THAT(violations(), reports("of its pool"));
}

TEST_F(Bookkeeping, LabelsAgreeWithTheType) {
  launch().labels[label::kInstanceType] = "large";
  EXPECT_THAT(violations(), reports("of its instance type"));
}

TEST_F(Bookkeeping, LabelsAgreeWithTheOffering) {
  launch().labels[label::kZone] = "b";
  EXPECT_THAT(violations(), reports("of its offering"));
}

TEST_F(Bookkeeping, OnlyAFreeKeyMayBeInvented) {
  launch().labels["region"] = "north";
  EXPECT_THAT(violations(), reports("nothing gives it the label region=north"));
  problem = with_catalog(problem, [](Catalog& catalog) { catalog.free_keys = {"region"}; });
  EXPECT_THAT(violations(), IsEmpty());
}

TEST_F(Bookkeeping, TheOfferingIsAvailable) {
  problem = with_catalog(problem, [](Catalog& catalog) { catalog.types[0].offerings[0].available = false; });
  EXPECT_THAT(violations(), reports("is not available"));
}

TEST(Limits, CountTheCapacityOfOldAndNewNodes) {
  const auto one_more_node = [](std::string_view limit, bool deleting) {
    return PlanBuilder(
               small_nodes()
                   .pool({.name = "main", .limits = cpus(limit)})
                   .node({.name = "old", .allocatable = cpus("4"), .pool = "main", .deleting = deleting})
                   .pods("web", 1, {}))
        .launch({}, {"web-0"})
        .violations();
  };
  EXPECT_THAT(one_more_node("8", false), IsEmpty());
  EXPECT_THAT(one_more_node("7", false), reports("reaches 8 cpu, past its limit of 7"));
  EXPECT_THAT(one_more_node("7", true), IsEmpty());
}

TEST(Limits, CountNodes) {
  PlanBuilder planned(small_nodes().pool({.name = "main", .limits = {{"nodes", 1}}}).pods("web", 2, {}));
  EXPECT_THAT(planned.launch({}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(planned.launch({}, {"web-1"}).violations(), reports("reaches 2 nodes"));
}

TEST(StaticPool, LaunchesOnlyItsMissingNodesWhichMayBeEmpty) {
  PlanBuilder planned(
      small_nodes().pool({.name = "fixed", .replicas = 2}).node({.name = "old", .pool = "fixed"}));
  EXPECT_THAT(planned.launch({}, {}).violations(), IsEmpty());
  EXPECT_THAT(planned.launch({}, {}).violations(), reports("reaches 3 nodes, past its 2 replicas"));
}

TEST(DynamicPool, LaunchesNoEmptyNode) {
  EXPECT_THAT(PlanBuilder(small_nodes()).launch({}, {}).violations(), reports("launched for no pod"));
}

TEST(Reservation, IsSharedByThePoolsAtItsLowestCount) {
  const auto builder = small_nodes().pool({.name = "one"}).pool({.name = "two"}).pods("web", 2, {});
  PlanBuilder planned(with_catalog(builder.build(), [](Catalog& catalog) {
    for (Offering& offering : catalog.types[0].offerings) {
      offering.reservation_id = "r";
      offering.reservation_count = 5;
    }
    catalog.types[0].offerings.back().reservation_count = 1;
  }));
  EXPECT_THAT(planned.launch({.pool = "one"}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(planned.launch({.pool = "two"}, {"web-1"}).violations(),
              reports("2 nodes take reservation r, which has 1"));
}

}  // namespace
}  // namespace nodesmith::testing
