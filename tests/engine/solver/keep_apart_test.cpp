#include "solver/outcome.hpp"
#include "solver/two_types.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr SolveOptions kApart{.keep_apart = true};

// 4 CPUs at 1 an hour.
ProblemBuilder one_type() { return ProblemBuilder().instance_type("only", {}); }

TEST(KeepApart, TwoReplicasTakeTwoNodesInTwoZones) {
  const ProblemBuilder builder = one_type().pods("web", 2, asking("1"));
  EXPECT_THAT(Outcome(builder).plan.new_nodes, SizeIs(1));

  const Outcome apart(builder, {.keep_apart = true});
  EXPECT_THAT(apart.plan.new_nodes, SizeIs(2));
  EXPECT_THAT(apart.nodes_by(label::kZone), SizeIs(2));
}

TEST(KeepApart, WorkloadsShareTheTwoNodes) {
  const Outcome outcome(one_type().pods("web", 4, asking("1")).pods("api", 2, asking("1")),
                        {.keep_apart = true});
  EXPECT_THAT(outcome.plan.new_nodes, SizeIs(2));
  EXPECT_THAT(outcome.nodes_by(label::kZone), SizeIs(2));
}

TEST(KeepApart, GivesUpTheZoneButNotTheNodeForAZoneSelector) {
  const Outcome outcome(one_type().pods("web", 2, asking("1", {.node_selector = in_zone("b")})),
                        {.keep_apart = true});
  EXPECT_EQ(outcome.nodes_by(label::kZone), (Counts{{"b", 2}}));
}

TEST(KeepApart, YieldsToRequiredAffinity) {
  const Outcome outcome(one_type().pods("web", 2, asking("1", {.affinity = {{host_key, app("web")}}})),
                        {.keep_apart = true});
  EXPECT_THAT(outcome.plan.new_nodes, SizeIs(1));
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
}

TEST(KeepApart, YieldsToALimitOfOneNode) {
  const Outcome outcome(
      one_type().pool({.name = "one", .limits = {{"nodes", 1}}}).pods("web", 2, asking("1")),
      {.keep_apart = true});
  EXPECT_EQ(outcome.pods_by(label::kNodePool), (Counts{{"one", 2}}));
}

TEST(KeepApart, NoZoneHoldsMoreThanHalfAtNoExtraCost) {
  for (const PreferencePolicy policy : {PreferencePolicy::kRespect, PreferencePolicy::kIgnore}) {
    const Outcome outcome(one_type().pods("web", 304, asking("1")),
                          {.preference_policy = policy, .keep_apart = true});
    for (const auto& [zone, pods] : outcome.pods_by(label::kZone)) EXPECT_LE(pods, 152) << zone;
    EXPECT_EQ(outcome.plan.hourly_cost, 76);
  }
}

TEST(KeepApart, InOneZoneNoNodeHoldsMoreThanHalf) {
  const Outcome outcome(
      ProblemBuilder().instance_type("only", {.zones = {"a"}}).pods("web", 101, asking("10m")), kApart);
  ASSERT_THAT(outcome.plan.new_nodes, SizeIs(2));
  for (const NewNode& node : outcome.plan.new_nodes) EXPECT_LE(node.pods.size(), 51);
}

TEST(KeepApart, CountsRunningReplicasButNotTerminatingOnes) {
  Problem problem = one_type()
                        .node(node_of("old", "16"))
                        .running("web", 4, "old", asking("1"))
                        .pods("web", 2, asking("1"))
                        .build();
  EXPECT_THAT(Outcome(problem, kApart).plan.existing_nodes, IsEmpty());

  for (Pod& pod : problem.pods) pod.terminating = !pod.is_pending();
  const Outcome replaced(problem, kApart);
  ASSERT_THAT(replaced.plan.existing_nodes, SizeIs(1));
  EXPECT_THAT(replaced.plan.existing_nodes[0].pods, SizeIs(1));
}

TEST(KeepApart, ExemptsJobsAndGangs) {
  const Outcome outcome(
      one_type()
          .pods("job", 2, asking("1", {.runs_to_completion = true}))
          .pods("gang", 2, asking("1", {.gang = "PodGroup g", .gang_may_span_zones = true})),
      kApart);
  EXPECT_THAT(outcome.plan.new_nodes, SizeIs(1));
}

TEST(KeepApart, BuysNothingToBetterWhatIsAccepted) {
  Problem problem = one_type().pods("web", 4, asking("1")).build();
  problem.accepted_concentrations = {{.per_node = 4, .per_zone = 4}};
  EXPECT_THAT(Outcome(problem, kApart).plan.new_nodes, SizeIs(1));
}

// Kept apart, the web pods would take both nodes of the capped pool, and the scanner shuns them.
TEST(KeepApart, NeverCostsAPodItsPlaceAndIsKeptWhereItDoesNot) {
  const Requirements capped{one_of(label::kNodePool, {"capped"})};
  const Outcome outcome(
      one_type()
          .pool({.name = "capped", .limits = {{"nodes", 2}}})
          .pool({.name = "open"})
          .pods("web", 50, asking("50m", {.priority = 10, .node_selector = capped}))
          .pods("scanner", 1,
                asking("10m", {.node_selector = capped,
                               .required_terms = {in_zone("c")},
                               .anti_affinity = {{host_key, app("web")}}}))
          .pods("api", 4, asking("1", {.node_selector = {one_of(label::kNodePool, {"open"})}})),
      kApart);
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
  EXPECT_EQ(outcome.nodes_by(label::kNodePool), (Counts{{"capped", 2}, {"open", 2}}));
}

}  // namespace
}  // namespace nodesmith::testing
