#include "verifier/plan_builder.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

TEST(Fit, ANewNodeMayBeFilledExactly) {
  PlanBuilder planned(
      small_nodes().pods("web", 2, {.requests = cpus("2")}).pods("tiny", 1, {.requests = cpus("1m")}));
  EXPECT_THAT(planned.launch({}, {"web-0", "web-1"}).violations(), IsEmpty());
  EXPECT_THAT(planned.put("new-1", {"tiny-0"}).violations(), reports("needs 4001m cpu but may use 4"));
}

TEST(Fit, ANewNodePaysOnlyForTheDaemonsThatItsLabelsBring) {
  const auto builder =
      small_nodes()
          .daemon_set("logs", {.requests = cpus("1"), .node_selector = {one_of(kZoneKey, {"b"})}})
          .pods("web", 1, {.requests = cpus("4")});
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "a"}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "b"}, {"web-0"}).violations(), reports("needs 5 cpu"));
}

TEST(Fit, ADaemonMustFitANewNodeInResourcesThatNoPodAsksFor) {
  PlanBuilder planned(small_nodes().daemon_set("driver", {.requests = {{"gpu", 1}}}).pods("web", 1, {}));
  EXPECT_THAT(planned.launch({}, {"web-0"}).violations(), reports("needs 1 gpu"));
}

TEST(Fit, AnExistingNodeReservesForADaemonUntilItsPodComes) {
  Problem problem = small_nodes()
                        .node(node_in("old", "a"))
                        .running("logs", 1, "old", {.requests = cpus("1")})
                        .daemon_set("logs", {.requests = cpus("1")})
                        .pods("web", 1, {.requests = cpus("3")})
                        .build();
  EXPECT_THAT(PlanBuilder(problem).put("old", {"web-0"}).violations(), reports("needs 5 cpu"));
  problem.pods[0].daemon = true;
  EXPECT_THAT(PlanBuilder(problem).put("old", {"web-0"}).violations(), IsEmpty());
}

TEST(Fit, ADaemonPodLargerThanItsDaemonSetGivesNothingBack) {
  Problem problem = small_nodes()
                        .node(node_in("old", "a"))
                        .running("logs", 1, "old", {.requests = cpus("2")})
                        .daemon_set("logs", {.requests = cpus("1")})
                        .pods("web", 1, {.requests = cpus("3")})
                        .build();
  problem.pods[0].daemon = true;
  EXPECT_THAT(PlanBuilder(problem).put("old", {"web-0"}).violations(), reports("needs 5 cpu"));
}

TEST(Fit, AnOvercommittedNodeTakesPodsThatAskForOtherResources) {
  PlanBuilder planned(small_nodes()
                          .node(node_in("old", "a"))
                          .running("train", 1, "old", {.requests = {{"gpu", 1}}})
                          .pods("web", 1, {.requests = cpus("1")}));
  EXPECT_THAT(planned.put("old", {"web-0"}).violations(), IsEmpty());
}

TEST(Fit, HeadroomHoldsOnNewAndExistingNodes) {
  const auto builder = small_nodes().node(node_in("old", "a")).pods("web", 1, {.requests = cpus("3")});
  for (const PlanBuilder& planned : {PlanBuilder(PlanBuilder(builder).launch({}, {"web-0"})),
                                     PlanBuilder(PlanBuilder(builder).put("old", {"web-0"}))}) {
    EXPECT_THAT(planned.violations({.headroom_percent = 25}), IsEmpty());
    EXPECT_THAT(planned.violations({.headroom_percent = 50}), reports("needs 3 cpu but may use 2"));
  }
}

TEST(Fit, ADeletingNodeTakesNoPod) {
  PlanBuilder planned(small_nodes().node({.name = "old", .deleting = true}).pods("web", 1, {}));
  EXPECT_THAT(planned.put("old", {"web-0"}).violations(), reports("being deleted"));
}

TEST(Taints, OnlyLastingHardOnesNeedAToleration) {
  const auto builder = small_nodes()
                           .pool({.name = "main",
                                  .taints = {{"gpu"}, {"soft", "", TaintEffect::kPreferNoSchedule}},
                                  .startup_taints = {{"booting"}}})
                           .pods("web", 1, {})
                           .pods("train", 1, {.tolerations = {{"gpu"}}});
  EXPECT_THAT(PlanBuilder(builder).launch({}, {"train-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).launch({}, {"web-0"}).violations(),
              reports("does not tolerate gpu:NoSchedule"));
}

TEST(NodeSelection, NeedsTheSelectorAndAnyOneTerm) {
  const auto builder =
      small_nodes().pods("web", 1,
                         {.node_selector = {one_of(label::kCapacityType, {"on-demand"})},
                          .required_terms = {{one_of(kZoneKey, {"a"})}, {one_of(kZoneKey, {"b"})}}});
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "b"}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "c"}, {"web-0"}).violations(), reports("does not match"));
  EXPECT_THAT(PlanBuilder(builder).launch({.capacity_type = "spot"}, {"web-0"}).violations(),
              reports("does not match"));
}

TEST(UnschedulableReason, KeepsAPodOffEveryNode) {
  PlanBuilder planned(small_nodes().pods("web", 1, {.unschedulable_reason = "claim data is missing"}));
  EXPECT_THAT(planned.launch({}, {"web-0"}).violations(), reports("claim data is missing"));
}

TEST(HostPorts, ClashBetweenNewPodsOfOneProtocol) {
  PlanBuilder planned(
      small_nodes().pods("web", 2, {.host_ports = {{80}}}).pods("dns", 1, {.host_ports = {{80, "UDP"}}}));
  EXPECT_THAT(planned.launch({}, {"web-0", "dns-0"}).violations(), IsEmpty());
  EXPECT_THAT(planned.put("new-1", {"web-1"}).violations(), reports("host port 80 is taken"));
}

TEST(HostPorts, ClashWithRunningPods) {
  const PodShape shape{.host_ports = {{80}}};
  PlanBuilder planned(
      small_nodes().node(node_in("old", "a")).running("web", 1, "old", shape).pods("web", 1, shape));
  EXPECT_THAT(planned.put("old", {"web-1"}).violations(), reports("host port 80 is taken"));
}

TEST(HostPorts, AreKeptForDaemonsOnNewAndStartingNodes) {
  const auto builder = small_nodes()
                           .node({.name = "old"})
                           .node({.name = "starting", .initialized = false})
                           .daemon_set("ingress", {.host_ports = {{80}}})
                           .pods("web", 1, {.host_ports = {{80}}});
  EXPECT_THAT(PlanBuilder(builder).put("old", {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).put("starting", {"web-0"}).violations(), reports("host port 80"));
  EXPECT_THAT(PlanBuilder(builder).launch({}, {"web-0"}).violations(), reports("host port 80"));
}

TEST(Volumes, MustBeReachable) {
  const auto builder =
      small_nodes().pods("db", 1, {.volumes = {{.reachable_from = {{one_of(kZoneKey, {"b"})}}}}});
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "b"}, {"db-0"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(builder).launch({.zone = "a"}, {"db-0"}).violations(), reports("cannot reach"));
}

TEST(Volumes, AttachLimitsCountDistinctClaims) {
  const PodShape shared{.volumes = {{.claim = "data", .driver = "ebs"}}};
  PlanBuilder planned(small_nodes()
                          .node({.name = "old", .attach_limits = {{"ebs", 2}}})
                          .running("web", 1, "old", shared)
                          .pods("web", 1, shared)
                          .pods("db", 2, {.volumes = {{.driver = "ebs"}}}));
  EXPECT_THAT(planned.put("old", {"web-1", "db-0"}).violations(), IsEmpty());
  EXPECT_THAT(planned.put("old", {"db-1"}).violations(),
              reports("attaches 3 volumes of ebs, past its limit of 2"));
}

TEST(Volumes, AttachLimitsHoldOnNewNodes) {
  PlanBuilder planned(with_catalog(small_nodes().pods("db", 2, {.volumes = {{.driver = "ebs"}}}).build(),
                                   [](Catalog& catalog) { catalog.types[0].attach_limits["ebs"] = 1; }));
  EXPECT_THAT(planned.launch({}, {"db-0", "db-1"}).violations(), reports("attaches 2 volumes"));
}

TEST(Volumes, ASinglePodClaimHasOneUser) {
  PlanBuilder planned(small_nodes().pods("db", 2, {.volumes = {{.claim = "data", .single_pod = true}}}));
  EXPECT_THAT(planned.launch({}, {"db-0"}).violations(), IsEmpty());
  EXPECT_THAT(planned.launch({}, {"db-1"}).violations(), reports("claim default/data is for a single pod"));
}

TEST(Volumes, AReadWriteOnceClaimAttachesToOneNode) {
  const PodShape user{.volumes = {{.claim = "data", .single_node = true}}};
  PlanBuilder planned(small_nodes().pods("db", 3, user));
  EXPECT_THAT(planned.launch({}, {"db-0", "db-1"}).violations(), IsEmpty());
  EXPECT_THAT(planned.launch({}, {"db-2"}).violations(), reports("attaches to one node"));

  const ProblemBuilder attached =
      small_nodes().node(node_in("old", "a")).running("db", 1, "old", user).pods("db", 1, user);
  EXPECT_THAT(PlanBuilder(attached).put("old", {"db-1"}).violations(), IsEmpty());
  EXPECT_THAT(PlanBuilder(attached).launch({}, {"db-1"}).violations(), reports("attaches to one node"));
}

TEST(Volumes, AnUnprovisionedClaimSettlesInOneZone) {
  PlanBuilder planned(
      small_nodes().pods("db", 3, {.volumes = {{.claim = "data", .settles_in_one_zone = true}}}));
  EXPECT_THAT(planned.launch({.zone = "b"}, {"db-0"}).launch({.zone = "b"}, {"db-1"}).violations(),
              IsEmpty());
  EXPECT_THAT(planned.launch({.zone = "c"}, {"db-2"}).violations(), reports("more than one zone"));
}

}  // namespace
}  // namespace nodesmith::testing
