#include "verifier/plan_builder.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

TEST(Room, ANewNodeMayBeFilledExactly) {
  Draft draft(
      small_nodes().pods("web", 2, {.requests = cpus("2")}).pods("tiny", 1, {.requests = cpus("1m")}));
  EXPECT_THAT(draft.launch({}, {"web-0", "web-1"}).violations(), IsEmpty());
  EXPECT_THAT(draft.put("new-1", {"tiny-0"}).violations(), reports("needs 4001m cpu but may use 4"));
}

TEST(Room, ANewNodePaysOnlyForTheDaemonsThatItsLabelsBring) {
  const auto builder =
      small_nodes()
          .daemon_set("logs", {.requests = cpus("1"), .node_selector = {one_of(kZoneKey, {"b"})}})
          .pods("web", 1, {.requests = cpus("4")});
  EXPECT_THAT(Draft(builder).launch({.zone = "a"}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(Draft(builder).launch({.zone = "b"}, {"web-0"}).violations(), reports("needs 5 cpu"));
}

TEST(Room, ADaemonMustFitANewNodeInResourcesThatNoPodAsksFor) {
  Draft draft(small_nodes().daemon_set("driver", {.requests = {{"gpu", 1}}}).pods("web", 1, {}));
  EXPECT_THAT(draft.launch({}, {"web-0"}).violations(), reports("needs 1 gpu"));
}

TEST(Room, AnExistingNodeKeepsRoomForADaemonUntilItsPodComes) {
  Problem problem = small_nodes()
                        .node(node_in("old", "a"))
                        .running("logs", 1, "old", {.requests = cpus("1")})
                        .daemon_set("logs", {.requests = cpus("1")})
                        .pods("web", 1, {.requests = cpus("3")})
                        .build();
  EXPECT_THAT(Draft(problem).put("old", {"web-0"}).violations(), reports("needs 5 cpu"));
  problem.pods[0].daemon = true;
  EXPECT_THAT(Draft(problem).put("old", {"web-0"}).violations(), IsEmpty());
}

TEST(Room, ADaemonPodLargerThanItsDaemonSetGivesNoRoomBack) {
  Problem problem = small_nodes()
                        .node(node_in("old", "a"))
                        .running("logs", 1, "old", {.requests = cpus("2")})
                        .daemon_set("logs", {.requests = cpus("1")})
                        .pods("web", 1, {.requests = cpus("3")})
                        .build();
  problem.pods[0].daemon = true;
  EXPECT_THAT(Draft(problem).put("old", {"web-0"}).violations(), reports("needs 5 cpu"));
}

TEST(Room, AnOvercommittedNodeTakesPodsThatAskForOtherResources) {
  Draft draft(small_nodes()
                  .node(node_in("old", "a"))
                  .running("train", 1, "old", {.requests = {{"gpu", 1}}})
                  .pods("web", 1, {.requests = cpus("1")}));
  EXPECT_THAT(draft.put("old", {"web-0"}).violations(), IsEmpty());
}

TEST(Room, HeadroomHoldsOnNewAndExistingNodes) {
  const auto builder = small_nodes().node(node_in("old", "a")).pods("web", 1, {.requests = cpus("3")});
  for (const Draft& draft :
       {Draft(Draft(builder).launch({}, {"web-0"})), Draft(Draft(builder).put("old", {"web-0"}))}) {
    EXPECT_THAT(draft.violations({.headroom_percent = 25}), IsEmpty());
    EXPECT_THAT(draft.violations({.headroom_percent = 50}), reports("needs 3 cpu but may use 2"));
  }
}

TEST(Room, ADeletingNodeHasNone) {
  Draft draft(small_nodes().node({.name = "old", .deleting = true}).pods("web", 1, {}));
  EXPECT_THAT(draft.put("old", {"web-0"}).violations(), reports("being deleted"));
}

TEST(Taints, OnlyLastingHardOnesNeedAToleration) {
  const auto builder = small_nodes()
                           .pool({.name = "main",
                                  .taints = {{"gpu"}, {"soft", "", TaintEffect::kPreferNoSchedule}},
                                  .startup_taints = {{"booting"}}})
                           .pods("web", 1, {})
                           .pods("train", 1, {.tolerations = {{"gpu"}}});
  EXPECT_THAT(Draft(builder).launch({}, {"train-0"}).violations(), IsEmpty());
  EXPECT_THAT(Draft(builder).launch({}, {"web-0"}).violations(), reports("does not tolerate gpu:NoSchedule"));
}

TEST(NodeSelection, NeedsTheSelectorAndAnyOneTerm) {
  const auto builder =
      small_nodes().pods("web", 1,
                         {.node_selector = {one_of(label::kCapacityType, {"on-demand"})},
                          .required_terms = {{one_of(kZoneKey, {"a"})}, {one_of(kZoneKey, {"b"})}}});
  EXPECT_THAT(Draft(builder).launch({.zone = "b"}, {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(Draft(builder).launch({.zone = "c"}, {"web-0"}).violations(), reports("does not match"));
  EXPECT_THAT(Draft(builder).launch({.capacity_type = "spot"}, {"web-0"}).violations(),
              reports("does not match"));
}

TEST(Obstacle, KeepsAPodOffEveryNode) {
  Draft draft(small_nodes().pods("web", 1, {.unschedulable_reason = "claim data is missing"}));
  EXPECT_THAT(draft.launch({}, {"web-0"}).violations(), reports("claim data is missing"));
}

TEST(HostPorts, ClashBetweenNewPodsOfOneProtocol) {
  Draft draft(
      small_nodes().pods("web", 2, {.host_ports = {{80}}}).pods("dns", 1, {.host_ports = {{80, "UDP"}}}));
  EXPECT_THAT(draft.launch({}, {"web-0", "dns-0"}).violations(), IsEmpty());
  EXPECT_THAT(draft.put("new-1", {"web-1"}).violations(), reports("host port 80 is taken"));
}

TEST(HostPorts, ClashWithRunningPods) {
  const PodShape shape{.host_ports = {{80}}};
  Draft draft(small_nodes().node(node_in("old", "a")).running("web", 1, "old", shape).pods("web", 1, shape));
  EXPECT_THAT(draft.put("old", {"web-1"}).violations(), reports("host port 80 is taken"));
}

TEST(HostPorts, AreKeptForDaemonsOnNewAndStartingNodes) {
  const auto builder = small_nodes()
                           .node({.name = "old"})
                           .node({.name = "starting", .initialized = false})
                           .daemon_set("ingress", {.host_ports = {{80}}})
                           .pods("web", 1, {.host_ports = {{80}}});
  EXPECT_THAT(Draft(builder).put("old", {"web-0"}).violations(), IsEmpty());
  EXPECT_THAT(Draft(builder).put("starting", {"web-0"}).violations(), reports("host port 80"));
  EXPECT_THAT(Draft(builder).launch({}, {"web-0"}).violations(), reports("host port 80"));
}

TEST(Volumes, MustBeReachable) {
  const auto builder =
      small_nodes().pods("db", 1, {.volumes = {{.reachable_from = {{one_of(kZoneKey, {"b"})}}}}});
  EXPECT_THAT(Draft(builder).launch({.zone = "b"}, {"db-0"}).violations(), IsEmpty());
  EXPECT_THAT(Draft(builder).launch({.zone = "a"}, {"db-0"}).violations(), reports("cannot reach"));
}

TEST(Volumes, AttachLimitsCountDistinctClaims) {
  const PodShape shared{.volumes = {{.claim = "data", .driver = "ebs"}}};
  Draft draft(small_nodes()
                  .node({.name = "old", .attach_limits = {{"ebs", 2}}})
                  .running("web", 1, "old", shared)
                  .pods("web", 1, shared)
                  .pods("db", 2, {.volumes = {{.driver = "ebs"}}}));
  EXPECT_THAT(draft.put("old", {"web-1", "db-0"}).violations(), IsEmpty());
  EXPECT_THAT(draft.put("old", {"db-1"}).violations(),
              reports("attaches 3 volumes of ebs, past its limit of 2"));
}

TEST(Volumes, AttachLimitsHoldOnNewNodes) {
  Draft draft(with_catalog(small_nodes().pods("db", 2, {.volumes = {{.driver = "ebs"}}}).build(),
                           [](Catalog& catalog) { catalog.types[0].attach_limits["ebs"] = 1; }));
  EXPECT_THAT(draft.launch({}, {"db-0", "db-1"}).violations(), reports("attaches 2 volumes"));
}

TEST(Volumes, ASinglePodClaimHasOneUser) {
  Draft draft(small_nodes().pods("db", 2, {.volumes = {{.claim = "data", .single_pod = true}}}));
  EXPECT_THAT(draft.launch({}, {"db-0"}).violations(), IsEmpty());
  EXPECT_THAT(draft.launch({}, {"db-1"}).violations(), reports("claim default/data is for a single pod"));
}

TEST(Volumes, AReadWriteOnceClaimAttachesToOneNode) {
  const PodShape user{.volumes = {{.claim = "data", .single_node = true}}};
  Draft draft(small_nodes().pods("db", 3, user));
  EXPECT_THAT(draft.launch({}, {"db-0", "db-1"}).violations(), IsEmpty());
  EXPECT_THAT(draft.launch({}, {"db-2"}).violations(), reports("attaches to one node"));

  const ProblemBuilder attached =
      small_nodes().node(node_in("old", "a")).running("db", 1, "old", user).pods("db", 1, user);
  EXPECT_THAT(Draft(attached).put("old", {"db-1"}).violations(), IsEmpty());
  EXPECT_THAT(Draft(attached).launch({}, {"db-1"}).violations(), reports("attaches to one node"));
}

TEST(Volumes, AnUnprovisionedClaimSettlesInOneZone) {
  Draft draft(small_nodes().pods("db", 3, {.volumes = {{.claim = "data", .settles_in_one_zone = true}}}));
  EXPECT_THAT(draft.launch({.zone = "b"}, {"db-0"}).launch({.zone = "b"}, {"db-1"}).violations(), IsEmpty());
  EXPECT_THAT(draft.launch({.zone = "c"}, {"db-2"}).violations(), reports("more than one zone"));
}

}  // namespace
}  // namespace nodesmith::testing
