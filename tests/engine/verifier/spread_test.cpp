#include "verifier/plan_builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

const SpreadConstraint kByZone{kZoneKey, app("web")};
const Requirements kOnlyZoneA{one_of(kZoneKey, {"a"})};

// Its pool launches only in zone a.
ProblemBuilder one_zone() { return small_nodes().pool({.name = "main", .requirements = kOnlyZoneA}); }

std::vector<std::string> two_in_zone_a(ProblemBuilder builder, const PodShape& shape) {
  return PlanBuilder(builder.pods("web", 2, shape)).launch({}, {"web-0", "web-1"}).violations();
}

TEST(Spread, IsCheckedInThePlacementOrder) {
  const Problem problem = small_nodes().pods("web", 4, {.spreads = {kByZone}}).build();
  Plan plan = PlanBuilder(problem)
                  .launch({.zone = "a"}, {"web-0"})
                  .launch({.zone = "b"}, {"web-1"})
                  .launch({.zone = "c"}, {"web-2"})
                  .put("new-1", {"web-3"})
                  .plan();
  EXPECT_THAT(find_violations(problem, plan), IsEmpty());
  plan.placement_order = {0, 1, 3, 2};
  EXPECT_THAT(find_violations(problem, plan), reports("web-3 on new-1: its spread has a skew of 2"));
  plan.placement_order.clear();
  EXPECT_THAT(find_violations(problem, plan), IsEmpty());
}

TEST(Spread, CountsAZoneThatCouldBeLaunched) {
  EXPECT_THAT(two_in_zone_a(small_nodes(), {.spreads = {kByZone}}), reports("skew of 2"));
  EXPECT_THAT(two_in_zone_a(one_zone(), {.spreads = {kByZone}}), IsEmpty());
}

TEST(Spread, CountsAZoneWhoseOnlyBarIsALimit) {
  EXPECT_THAT(two_in_zone_a(one_zone().pool({.name = "full", .limits = cpus("0")}), {.spreads = {kByZone}}),
              reports("skew of 2"));
}

TEST(Spread, IgnoresZonesOfTaintedAndStaticPools) {
  EXPECT_THAT(
      two_in_zone_a(
          one_zone().pool({.name = "gpu", .taints = {{"gpu"}}}).pool({.name = "fixed", .replicas = 0}),
          {.spreads = {kByZone}}),
      IsEmpty());
}

TEST(Spread, IgnoresZonesThatThePodRulesOut) {
  EXPECT_THAT(two_in_zone_a(small_nodes(), {.node_selector = kOnlyZoneA, .spreads = {kByZone}}), IsEmpty());
}

TEST(Spread, IgnoresZonesWhereItDoesNotFitBesideTheDaemons) {
  const PodShape daemon{.requests = cpus("3"), .node_selector = {one_of(kZoneKey, {"b", "c"})}};
  EXPECT_THAT(
      two_in_zone_a(small_nodes().daemon_set("logs", daemon), {.requests = cpus("2"), .spreads = {kByZone}}),
      IsEmpty());
}

TEST(Spread, IsNoRuleWhenItIsOnlyPreferred) {
  EXPECT_THAT(
      two_in_zone_a(small_nodes(),
                    {.spreads = {{.topology_key = kZoneKey, .selector = app("web"), .required = false}}}),
      IsEmpty());
}

TEST(Spread, CountsNoPodForAnEmptySelector) {
  EXPECT_THAT(two_in_zone_a(small_nodes(), {.spreads = {{kZoneKey, {{"default"}}}}}), IsEmpty());
}

TEST(Spread, HasAMinimumOfZeroOnTheHostname) {
  EXPECT_THAT(two_in_zone_a(one_zone(), {.spreads = {{kHostKey, app("web")}}}), reports("skew of 2"));
}

TEST(Spread, ComparesTheHostsOnceNoNodeCanBeLaunched) {
  const auto with_limit = [](Amount nodes) {
    return PlanBuilder(small_nodes()
                           .pool({.name = "capped", .limits = {{"nodes", nodes}}})
                           .node(node_in("one", "a"))
                           .node(node_in("two", "a"))
                           .pods("web", 4, {.spreads = {{kHostKey, app("web")}}}))
        .put("one", {"web-0"})
        .put("two", {"web-1"})
        .put("one", {"web-2"});
  };
  EXPECT_THAT(with_limit(0).violations(), IsEmpty());
  EXPECT_THAT(with_limit(0).put("one", {"web-3"}).violations(), reports("skew of 2"));
  EXPECT_THAT(with_limit(1).violations(), reports("skew of 2"));
}

TEST(Spread, HasAMinimumOfZeroBelowMinDomains) {
  EXPECT_THAT(
      two_in_zone_a(one_zone(),
                    {.spreads = {{.topology_key = kZoneKey, .selector = app("web"), .min_domains = 2}}}),
      reports("skew of 2"));
}

TEST(Spread, RefusesANodeWithoutTheKey) {
  PlanBuilder planned(small_nodes().pods("web", 1, {.spreads = {{"rack", app("web")}}}));
  EXPECT_THAT(planned.launch({}, {"web-0"}).violations(), reports("lacks its spread key rack"));
}

TEST(Spread, CountsOnlyNodesThatHaveAllItsKeys) {
  const auto builder = one_zone().node(node_in("old", "b"));
  const SpreadConstraint by_pool{std::string(label::kNodePool), app("web")};
  EXPECT_THAT(two_in_zone_a(builder, {.spreads = {kByZone}}), reports("skew of 2"));
  EXPECT_THAT(two_in_zone_a(builder, {.spreads = {kByZone, by_pool}}), IsEmpty());
}

TEST(Spread, FollowsTheNodeAffinityPolicy) {
  const auto builder = one_zone().node(node_in("old", "b"));
  PodShape shape{.node_selector = kOnlyZoneA, .spreads = {kByZone}};
  EXPECT_THAT(two_in_zone_a(builder, shape), IsEmpty());
  shape.spreads[0].honor_node_affinity = false;
  EXPECT_THAT(two_in_zone_a(builder, shape), reports("skew of 2"));
}

TEST(Spread, FollowsTheNodeTaintsPolicy) {
  const auto builder = one_zone().node({.name = "old", .labels = {{kZoneKey, "b"}}, .taints = {{"gpu"}}});
  PodShape shape{.spreads = {kByZone}};
  EXPECT_THAT(two_in_zone_a(builder, shape), reports("skew of 2"));
  shape.spreads[0].honor_taints = true;
  EXPECT_THAT(two_in_zone_a(builder, shape), IsEmpty());
}

TEST(Spread, CountsRunningPodsButNotTerminatingOnes) {
  Problem problem = small_nodes()
                        .node(node_in("old", "a"))
                        .running("web", 1, "old", {})
                        .pods("web", 1, {.spreads = {kByZone}})
                        .build();
  EXPECT_THAT(PlanBuilder(problem).put("old", {"web-1"}).violations(), reports("skew of 2"));
  problem.pods[0].terminating = true;
  EXPECT_THAT(PlanBuilder(problem).put("old", {"web-1"}).violations(), IsEmpty());
}

TEST(Spread, DoesNotCountAPodThatItsOwnSelectorMisses) {
  PlanBuilder planned(small_nodes()
                          .node(node_in("old", "a"))
                          .running("web", 1, "old", {})
                          .pods("api", 2, {.spreads = {kByZone}}));
  EXPECT_THAT(planned.put("old", {"api-0", "api-1"}).violations(), IsEmpty());
}

PodShape in_ratio(SortedMap<int> shares) { return {.ratio = RatioSpread{kZoneKey, std::move(shares)}}; }

TEST(Ratio, CapsEachValueAtItsLargestRemainderShare) {
  PlanBuilder planned(small_nodes().pods("web", 3, in_ratio({{"a", 80}, {"b", 20}})));  // 2.4 and 0.6.
  EXPECT_THAT(planned.launch({.zone = "a"}, {"web-0", "web-1"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(planned).launch({.zone = "b"}, {"web-2"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(planned).put("new-1", {"web-2"}).violations(), reports("no room left"));
  EXPECT_THAT(PlanBuilder(planned).launch({.zone = "c"}, {"web-2"}).violations(), reports("does not list"));
}

TEST(Ratio, GivesATieToTheLargerShareAndThenToTheFirstName) {
  const auto uneven = small_nodes().pods("web", 2, in_ratio({{"a", 1}, {"b", 3}}));  // 0.5 and 1.5.
  EXPECT_THAT(PlanBuilder(uneven).launch({.zone = "a"}, {"web-0"}).violations(), reports("no room left"));
  const auto even = small_nodes().pods("web", 1, in_ratio({{"a", 1}, {"b", 1}}));
  EXPECT_THAT(PlanBuilder(even).launch({.zone = "a"}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(even).launch({.zone = "b"}, {"web-0"}).violations(), reports("no room left"));
}

TEST(Ratio, SplitsTheRestAgainWhenRunningPodsExceedAShare) {
  // Six pods would go two to a zone; with four in a, the other two go one each to b and c.
  PlanBuilder planned(small_nodes()
                          .node(node_in("old", "a"))
                          .running("web", 4, "old", {})
                          .pods("web", 2, in_ratio({{"a", 1}, {"b", 1}, {"c", 1}})));
  planned.launch({.zone = "b"}, {"web-4"});
  EXPECT_THAT(PlanBuilder(planned).launch({.zone = "c"}, {"web-5"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(planned).put("new-1", {"web-5"}).violations(), reports("no room left"));
  EXPECT_THAT(PlanBuilder(planned).put("old", {"web-5"}).violations(), reports("no room left"));
}

}  // namespace
}  // namespace nodesmith::testing
