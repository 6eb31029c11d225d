// Inputs on which a pooled relaxation, or placing pods one by one, goes wrong.

#include <algorithm>

#include "base/text.hpp"
#include "solver/outcome.hpp"
#include "support/families.hpp"

namespace nodesmith::testing {
namespace {

class EachSeed : public ::testing::TestWithParam<std::uint64_t> {
 protected:
  [[nodiscard]] static Outcome plan_of(Family family, int pods) {
    return Outcome(generate(family, pods, GetParam()));
  }
};
INSTANTIATE_TEST_SUITE_P(HardShapes, EachSeed, ::testing::Values(1, 2, 3));

// Pods that prefer the node of another workload, and are not on one.
int lonely_followers(const Outcome& outcome) {
  int lonely = 0;
  for (const NewNode& node : outcome.plan.new_nodes) {
    for (const PodIndex pod : node.pods) {
      for (const auto& [weight, term] : outcome.problem.shape_of(pod).preferred_affinity) {
        const PodSelector& selector = term.selector;
        const auto is_target = [&](PodIndex other) {
          return selector.selects("default", outcome.problem.shape_of(other).labels);
        };
        lonely += std::ranges::any_of(node.pods, is_target) ? 0 : 1;
      }
    }
  }
  return lonely;
}

TEST_P(EachSeed, AnAffinityOnTheHostnameCostsNextToNothing) {
  const double without = plan_of(Family::kReplicas, 3000).plan.hourly_cost;
  for (const Family family : {Family::kNear, Family::kBeside}) {
    const Outcome outcome = plan_of(family, 3000);
    EXPECT_THAT(outcome.unplaced(), ::testing::IsEmpty());
    EXPECT_EQ(lonely_followers(outcome), 0);
    EXPECT_LE(outcome.plan.hourly_cost, 1.03 * without);
  }
}

TEST_P(EachSeed, TinyTypesWithCheapCpusDoNotMislead) {
  for (const int pods : {1000, 10'000})
    EXPECT_LE(plan_of(Family::kTinyTypes, pods).plan.hourly_cost,
              1.01 * plan_of(Family::kReplicas, pods).plan.hourly_cost);
}

TEST_P(EachSeed, WorkloadsThatNameTheirTypesShareNodes) {
  const Plan plan = plan_of(Family::kPicky, 3000).plan;
  EXPECT_LE(plan.hourly_cost, 1.08 * plan.lower_bound);
}

// In such small problems, some sites have no type that the relaxation keeps.
TEST(HardShapes, FewPodsThatNameManyTypesHaveABound) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed)
    EXPECT_GT(Outcome(generate(Family::kPicky, 600, seed)).plan.lower_bound, 0);
}

TEST_P(EachSeed, TheFirstBoundIsTightOnGpus) {
  const Plan plan = plan_of(Family::kGpus, 3000).plan;
  EXPECT_LE(plan.hourly_cost, 1.03 * plan.lower_bound);
}

TEST(HardShapes, TheNodeOfALoneTargetGrowsForItsFollowers) {
  ProblemBuilder builder;
  builder.instance_type("small", {.cpu = "2", .price = 1}).instance_type("large", {.cpu = "4", .price = 3});
  builder.pods("filler", 50, {.requests = resources({{"cpu", "1"}})});
  builder.pods("target", 1, {.requests = resources({{"cpu", "1"}})});
  builder.pods("follower", 5,
               {.requests = resources({{"cpu", "500m"}}),
                .affinity = {{std::string(label::kHostname), app("target")}}});
  const Outcome outcome(builder);
  EXPECT_THAT(outcome.unplaced(), ::testing::IsEmpty());
  EXPECT_EQ(outcome.nodes_by(label::kInstanceType), (Counts{{"large", 1}, {"small", 25}}));
}

PodShape follower_of(const std::string& target) {
  return {.requests = resources({{"cpu", "250m"}}),
          .affinity = {{std::string(label::kHostname), app(target)}}};
}

// Enough other pods that no exhaustive search makes up for the heuristics.
ProblemBuilder with_bystanders() {
  ProblemBuilder builder;
  builder.instance_type("small", {.cpu = "2", .price = 1}).instance_type("large", {.cpu = "8", .price = 3});
  builder.pods("bystander", 50, {.requests = resources({{"cpu", "1"}})});
  return builder;
}

TEST(HardShapes, TwoFollowersThatSpreadShareTheirTargets) {
  ProblemBuilder builder = with_bystanders();
  builder.pods("target", 3, {.requests = resources({{"cpu", "1"}})});
  for (const int replicas : {2, 3}) {
    const std::string name = concat("follower", replicas);
    PodShape shape = follower_of("target");
    shape.spreads = {{std::string(label::kZone), app(name)}};
    builder.pods(name, replicas, shape);
  }
  EXPECT_THAT(Outcome(builder).unplaced(), ::testing::IsEmpty());
}

TEST(HardShapes, AChainThatEndsInAnAntiAffinityIsStartedTwice) {
  ProblemBuilder builder = with_bystanders();
  PodShape web = follower_of("cache");
  web.anti_affinity = {{std::string(label::kHostname), app("web")}};
  builder.pods("root", 6, {.requests = resources({{"cpu", "250m"}})});
  builder.pods("db", 2, follower_of("root")).pods("cache", 2, follower_of("db")).pods("web", 2, web);
  EXPECT_THAT(Outcome(builder).unplaced(), ::testing::IsEmpty());
}

// Each follows any of the others, and none can be the first. There are 16! orders in which to find that out.
TEST(HardShapes, FollowersOfEachOtherAreGivenUpWithoutTryingEveryOrder) {
  ProblemBuilder builder = with_bystanders();
  std::vector<std::string> names;
  names.reserve(16);
  for (int at = 0; at < 16; ++at) names.push_back(concat("peer", at));
  for (const std::string& name : names) {
    std::vector<std::string> others = names;
    std::erase(others, name);
    PodShape shape = follower_of(name);
    shape.affinity.front().selector.labels = Requirements({one_of("app", others)});
    builder.pods(name, 1, shape);
  }
  EXPECT_THAT(Outcome(builder).unplaced(), ::testing::SizeIs(16));
}

// The only node with room is far down the list, behind nodes that have CPU or memory left, but not both.
TEST(HardShapes, RoomIsFoundAmongManyFullNodes) {
  ProblemBuilder builder;
  builder.instance_type("any", {});
  for (int at = 0; at < 200; ++at) {
    const bool has_room = at == 170;
    Node node{.name = concat("n", at), .labels = {{std::string(label::kZone), "a"}}};
    node.allocatable = resources({{"cpu", has_room || at % 2 == 0 ? "2" : "100m"},
                                  {"memory", has_room || at % 2 == 1 ? "2Gi" : "100Mi"}});
    builder.node(std::move(node));
  }
  builder.pods("web", 2,
               {.requests = resources({{"cpu", "1"}, {"memory", "1Gi"}}),
                .spreads = {{std::string(label::kZone), app("web"), 2}}});
  const Outcome outcome(builder);
  EXPECT_THAT(outcome.plan.new_nodes, ::testing::IsEmpty());
  ASSERT_EQ(outcome.plan.existing_nodes.size(), 1);
  EXPECT_EQ(outcome.plan.existing_nodes.front().node, 170);
}

}  // namespace
}  // namespace nodesmith::testing
