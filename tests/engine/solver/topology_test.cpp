// Rules between pods, with more pods than the exhaustive search takes on.

#include "base/text.hpp"
#include "solver/outcome.hpp"
#include "solver/two_types.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

const std::string beta_zone_key = "failure-domain.beta.kubernetes.io/zone";

// Growing a node is always cheaper than launching another.
ProblemBuilder three_sizes() {
  return ProblemBuilder()
      .instance_type("small", {.cpu = "4", .price = 1})
      .instance_type("medium", {.cpu = "8", .price = 1.5})
      .instance_type("large", {.cpu = "16", .price = 2});
}

PodShape beside(const std::string& target) { return asking("1", {.affinity = {{host_key, app(target)}}}); }

TEST(HostAffinity, ATargetGoesWhereAllOfItsFollowersFit) {
  ProblemBuilder builder = three_sizes();
  for (int pair = 0; pair < 30; ++pair)
    builder.pods(concat("cache-", pair), 1, asking("1"))
        .pods(concat("web-", pair), 5, beside(concat("cache-", pair)));
  EXPECT_THAT(Outcome(builder).unplaced(), IsEmpty());
}

TEST(HostAffinity, SoItDoesForSeveralWorkloadsAndForTheirFollowers) {
  ProblemBuilder builder = three_sizes();
  for (int group = 0; group < 20; ++group) builder.pods(concat("cache-", group), 1, asking("1"));
  for (int group = 0; group < 20; ++group)
    builder.pods(concat("web-", group), 2, beside(concat("cache-", group)));
  for (int group = 0; group < 20; ++group)
    builder.pods(concat("api-", group), 2, beside(concat("cache-", group)));
  for (int group = 0; group < 20; ++group)
    builder.pods(concat("log-", group), 1, beside(concat("api-", group)));
  EXPECT_THAT(Outcome(builder).unplaced(), IsEmpty());
}

TEST(HostAffinity, AGroupThatFollowsItselfStartsWhereItAllFits) {
  ProblemBuilder builder = three_sizes().node(node_of("old", "2"));
  for (int group = 0; group < 20; ++group)
    builder.pods(concat("ring-", group), 7, beside(concat("ring-", group)));
  EXPECT_THAT(Outcome(builder).unplaced(), IsEmpty());
}

TEST(Affinity, FollowersAreKeptApartAsFarAsTheirTargetsAre) {
  for (const std::string& key : {host_key, zone_key}) {
    const Outcome outcome(three_sizes()
                              .pods("cache", 2, asking("100m"))
                              .pods("web", 60, asking("100m", {.affinity = {{key, app("cache")}}})),
                          {.keep_apart = true});
    EXPECT_THAT(outcome.pods_by(label::kZone),
                ::testing::ElementsAre(::testing::Pair(::testing::_, 31), ::testing::Pair(::testing::_, 31)))
        << key;
  }
}

TEST(ZoneAffinity, FollowsThePodThatAVolumeHolds) {
  const PodShape member = asking("1", {.affinity = {{zone_key, app("ring")}}});
  PodShape held = member;
  held.volumes = {{.claim = "data", .reachable_from = {in_zone("c")}}};
  const Outcome outcome(
      three_sizes().node(node_of("old", "64", "b")).pods("ring", 60, member).pods("ring", 1, held));
  EXPECT_EQ(outcome.pods_by(label::kZone), (Counts{{"c", 61}}));
}

TEST(SharedVolume, ThePodsOfAReadWriteOnceClaimShareANode) {
  ProblemBuilder builder = three_sizes();
  for (int claim = 0; claim < 25; ++claim) {
    const PodShape user = asking("3", {.volumes = {{.claim = concat("files-", claim), .single_node = true}}});
    builder.pods(concat("web-", claim), 1, user).pods(concat("jobs-", claim), 1, user);
  }
  EXPECT_THAT(Outcome(builder).unplaced(), IsEmpty());
}

TEST(SharedVolume, ARunningPodHoldsItToItsNodeUntilThatPodEnds) {
  const PodShape user = asking("3", {.volumes = {{.claim = "files", .single_node = true}}});
  Problem problem =
      three_sizes().node(node_of("old", "4")).running("web", 1, "old", user).pods("jobs", 1, user).build();
  EXPECT_THAT(Outcome(problem).plan.unschedulable.at(0).reason, HasSubstr("shared claim files"));
  problem.pods[0].terminating = true;
  EXPECT_THAT(Outcome(problem).plan.new_nodes, SizeIs(1));
}

ProblemBuilder four_nodes_under_a_limit_of(Amount nodes) {
  ProblemBuilder builder = three_sizes().pool({.name = "capped", .limits = {{"nodes", nodes}}});
  for (int node = 0; node < 4; ++node)
    builder.node(
        {.name = concat("node-", node), .allocatable = resources({{"cpu", "16"}}), .pool = "capped"});
  return builder.pods("web", 50, asking("1", {.spreads = {{host_key, app("web")}}}));
}

TEST(HostSpread, FillsTheNodesEvenlyOnceNoOtherCanBeLaunched) {
  for (const Strategy strategy : {Strategy::kCheapest, Strategy::kFirstFit}) {
    const Outcome outcome(four_nodes_under_a_limit_of(4), {.strategy = strategy});
    std::vector<std::size_t> counts(outcome.plan.existing_nodes.size());
    std::ranges::transform(outcome.plan.existing_nodes, counts.begin(),
                           [](const auto& use) { return use.pods.size(); });
    EXPECT_THAT(counts, ::testing::UnorderedElementsAre(12, 12, 13, 13));
  }
  EXPECT_THAT(Outcome(four_nodes_under_a_limit_of(50)).plan.new_nodes, SizeIs(46));
}

TEST(DeprecatedKeys, NewNodesRepeatTheStableLabelUnderThem) {
  const PodShape voter = asking("1", {.anti_affinity = {{beta_zone_key, app("vote")}}});
  const Outcome apart(three_sizes()
                          .node({.name = "old", .labels = {{zone_key, "a"}, {beta_zone_key, "a"}}})
                          .running("vote", 1, "old", voter)
                          .pods("vote", 3, voter));
  EXPECT_EQ(apart.nodes_by(label::kZone), (Counts{{"b", 1}, {"c", 1}}));
  EXPECT_EQ(apart.nodes_by(beta_zone_key), (Counts{{"b", 1}, {"c", 1}}));

  const Outcome spread(
      three_sizes().pods("web", 60, asking("1", {.spreads = {{beta_zone_key, app("web")}}})));
  EXPECT_EQ(spread.pods_by(label::kZone), (Counts{{"a", 20}, {"b", 20}, {"c", 20}}));
}

}  // namespace
}  // namespace nodesmith::testing
