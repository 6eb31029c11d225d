#include "verifier/plan_builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

ProblemBuilder two_nodes() { return small_nodes().node(node_in("in-a", "a")).node(node_in("in-b", "b")); }

TEST(Affinity, NeedsATargetInTheDomain) {
  const auto builder =
      two_nodes().running("db", 1, "in-a", {}).pods("web", 1, {.affinity = {{kZoneKey, app("db")}}});
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "a"}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).put("in-b", {"web-0"}).violations(), reports("affinity selects no pod"));
}

TEST(Affinity, NeedsTheTargetToComeFirst) {
  const auto builder = small_nodes().pods("db", 1, {}).pods("web", 1, {.affinity = {{kHostKey, app("db")}}});
  EXPECT_THAT(PlanBuilder(builder).launch({}, {"db-0", "web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).launch({}, {"web-0", "db-0"}).violations(),
              reports("affinity selects no pod"));
}

TEST(Affinity, LetsOnlyTheFirstPodStartAGroup) {
  PlanBuilder planned(two_nodes().pods("web", 2, {.affinity = {{kZoneKey, app("web")}}}));
  EXPECT_THAT(planned.put("in-a", {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(planned.put("in-b", {"web-1"}).violations(), reports("affinity selects no pod"));
}

TEST(Affinity, StartsAGroupDespiteAMemberOnANodeWithoutTheKey) {
  PlanBuilder planned(two_nodes()
                          .node({.name = "bare"})
                          .running("web", 1, "bare", {})
                          .pods("web", 1, {.affinity = {{kZoneKey, app("web")}}}));
  EXPECT_THAT(PlanBuilder(planned).put("in-a", {"web-1"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(planned).put("bare", {"web-1"}).violations(), reports("lacks its affinity key"));
}

TEST(Affinity, CountsOnlyAPodThatMatchesEveryTerm) {
  const PodSelector in_backend{{"default"}, {one_of("tier", {"backend"})}};
  const PodShape backend{.labels = {{"tier", "backend"}}};
  PlanBuilder planned(two_nodes()
                          .running("db", 1, "in-a", {})
                          .running("cache", 1, "in-a", backend)
                          .running("db", 1, "in-b", backend)
                          .pods("web", 1, {.affinity = {{kZoneKey, app("db")}, {kZoneKey, in_backend}}}));
  EXPECT_THAT(PlanBuilder(planned).put("in-b", {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(planned).put("in-a", {"web-0"}).violations(), reports("affinity selects no pod"));
}

TEST(Affinity, SeesTheDaemonPodsOfNewNodes) {
  PlanBuilder planned(
      small_nodes().daemon_set("logs", {}).pods("web", 1, {.affinity = {{kHostKey, app("logs")}}}));
  EXPECT_THAT(planned.launch({}, {"web-0"}).violations(), IsEmpty());
}

TEST(AntiAffinity, KeepsAPodOutOfItsTargetsDomain) {
  const auto builder =
      two_nodes().running("db", 1, "in-a", {}).pods("web", 1, {.anti_affinity = {{kZoneKey, app("db")}}});
  EXPECT_THAT(PlanBuilder(builder).put("in-b", {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "a"}, {"web-0"}).violations(),
              reports("its anti-affinity selects a pod"));
}

TEST(AntiAffinity, StaysInItsNamespaces) {
  PlanBuilder planned(two_nodes()
                          .running("db", 1, "in-a", {.namespace_name = "other"})
                          .pods("web", 1, {.anti_affinity = {{kZoneKey, app("db")}}}));
  EXPECT_THAT(planned.put("in-a", {"web-0"}).violations(), IsEmpty());
}

TEST(AntiAffinity, AllowsANodeWithoutTheKey) {
  PlanBuilder planned(small_nodes().pods("web", 2, {.anti_affinity = {{"rack", app("web")}}}));
  EXPECT_THAT(planned.launch({}, {"web-0", "web-1"}).violations(), IsEmpty());
}

TEST(AntiAffinity, OfATerminatingPodStillRepels) {
  Problem problem = two_nodes()
                        .running("db", 1, "in-a", {.anti_affinity = {{kZoneKey, app("web")}}})
                        .pods("web", 1, {})
                        .build();
  problem.pods[0].terminating = true;
  EXPECT_THAT(PlanBuilder(problem).put("in-a", {"web-0"}).violations(), reports("has anti-affinity to it"));
}

TEST(AntiAffinity, OfADaemonPodRepelsFromTheStart) {
  PlanBuilder planned(two_nodes()
                          .daemon_set("logs", {.anti_affinity = {{kZoneKey, app("web")}}})
                          .pods("web", 1, {})
                          .pods("api", 1, {}));
  EXPECT_THAT(planned.put("in-a", {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(planned.launch({.zone = "a"}, {"api-0"}).violations(), reports("has anti-affinity to it"));
}

TEST(AntiAffinity, IsCheckedWithoutAnOrder) {
  const Problem problem =
      small_nodes().pods("db", 1, {.anti_affinity = {{kHostKey, app("web")}}}).pods("web", 1, {}).build();
  Plan apart = PlanBuilder(problem).launch({}, {"db-0"}).launch({}, {"web-0"}).plan();
  Plan together = PlanBuilder(problem).launch({}, {"db-0", "web-0"}).plan();
  apart.placement_order = together.placement_order = {};
  EXPECT_THAT(find_violations(problem, apart), IsEmpty());
  EXPECT_THAT(find_violations(problem, together), reports("has anti-affinity to it"));
}

}  // namespace
}  // namespace nodesmith::testing
