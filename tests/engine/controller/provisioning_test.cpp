#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/scene.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

const std::string kRatio = "nodesmith.io/spread: 'karpenter.sh/capacity-type=spot:80,on-demand:20'";

// 48 CPUs that fill three nodes of 16 exactly, in sizes that kube-scheduler is unlikely to pack so.
std::string tight_demand() {
  return pool_yaml({.requirements = "{key: node.kubernetes.io/instance-type, operator: In, values: [c16]}, "
                                    "{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}"}) +
         workload_yaml({"large", 3, "cpu: 7"}) + workload_yaml({"medium", 3, "cpu: 5"}) +
         workload_yaml({"small", 6, "cpu: 2"});
}

TEST(Provisioning, GivesAZoneSpreadANodeInEachZone) {
  for (const bool with_kwok : {false, true}) {
    Scene scene;
    scene.with_kwok = with_kwok;
    scene.apply(pool_yaml() + workload_yaml({.replicas = 3, .spec = spread_over(kZoneLabel)}));
    scene.begin();
    ASSERT_TRUE(scene.run_until_all_run());
    scene.run_for(1s);
    EXPECT_EQ(scene.pods_by(label::kZone), (Counts{{"a", 1}, {"b", 1}, {"c", 1}}));
    EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 3}}));
    EXPECT_EQ(scene.nodes_tainted(taint_key::kHold), 0);
  }
}

TEST(Provisioning, KeepsAFullNodeHeldUntilKubeSchedulerCanKnowOfItsPods) {
  Scene scene;
  scene.apply(pool_yaml() + workload_yaml({}) + workload_yaml({"hopeless", 1, "cpu: 100"}));
  scene.begin();
  ASSERT_TRUE(scene.run_until([&] { return scene.waiting() == 1 && scene.running() == 1; }));
  scene.run_for(2s);
  EXPECT_EQ(scene.nodes_tainted(taint_key::kHold), 1);
  scene.run_for(4s);
  EXPECT_EQ(scene.nodes_tainted(taint_key::kHold), 0);
}

TEST(Provisioning, MakesATightPlanComeTrueWhateverOrderTheNodesStartIn) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Scene scene(seed);
    scene.settings.solve.keep_apart = false;
    scene.apply(tight_demand());
    scene.begin();
    ASSERT_TRUE(scene.run_until_all_run());
    EXPECT_EQ(scene.claims_made, 3) << "seed " << seed;
  }
}

TEST(Provisioning, KeepsItsPlanOverACrash) {
  for (const Duration when : {3s, 25s, 40s}) {
    Scene scene;
    scene.settings.solve.keep_apart = false;
    scene.apply(tight_demand());
    scene.begin();
    scene.run_for(when);
    scene.begin();
    ASSERT_TRUE(scene.run_until_all_run());
    EXPECT_EQ(scene.claims_made, 3) << format_duration(when);
  }
}

TEST(Provisioning, LeavesPlacementToTheSchedulerIfAsked) {
  Scene scene;
  scene.settings.placement = controller::PodPlacement::kScheduler;
  scene.apply(tight_demand() + workload_yaml({.replicas = 2, .annotations = kRatio}));
  bool ever_held = false;
  scene.state().nodes.on_change(
      [&](auto*, auto*) { ever_held = ever_held || scene.nodes_tainted(taint_key::kHold) > 0; });
  scene.apply(pool_yaml({.name = "spot", .requirements = ""}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_FALSE(ever_held);
  EXPECT_THAT(scene.told("Scheduled"), IsEmpty());
  EXPECT_THAT(scene.told("RatioNotEnforced"), Contains(HasSubstr("--pod-placement=bind")));
}

TEST(Provisioning, EnforcesARatio) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    Scene scene(seed);
    scene.apply(pool_yaml({.requirements = ""}) +
                workload_yaml({.replicas = 10, .requests = "cpu: 100m", .annotations = kRatio}));
    scene.begin();
    ASSERT_TRUE(scene.run_until_all_run());
    EXPECT_EQ(scene.pods_by(label::kCapacityType), (Counts{{"spot", 8}, {"on-demand", 2}}));
    EXPECT_THAT(scene.told("RatioNotEnforced"), IsEmpty());
  }
}

TEST(Provisioning, RunsAPodWhoseRatioCannotBeRead) {
  Scene scene;
  scene.apply(pool_yaml() +
              "{kind: Pod, metadata: {name: odd, annotations: {nodesmith.io/spread: half}}, spec: "
              "{containers: [{}]}}");
  scene.begin();
  EXPECT_TRUE(scene.run_until_all_run());
  EXPECT_THAT(scene.told("RatioNotEnforced"), Contains(HasSubstr("cannot be read")));
}

TEST(Provisioning, GathersPodsThatComeCloseTogether) {
  Scene scene;
  scene.settings.solve.keep_apart = false;
  scene.apply(pool_yaml() + workload_yaml({}));
  scene.begin();
  for (int replicas = 2; replicas <= 8; ++replicas) {
    scene.run_for(500ms);
    scene.workloads.scale("default/web", replicas);
  }
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c8", 1}}));
}

TEST(Provisioning, ClosesABatchThatNeverFallsIdle) {
  Scene scene;
  scene.apply(pool_yaml() + workload_yaml({}));
  scene.begin();
  for (int replicas = 2; scene.clock.now() < Scene::kStart + 11s; ++replicas) {
    EXPECT_EQ(scene.claims_made > 0, scene.clock.now() > Scene::kStart + 10s);
    scene.run_for(500ms);
    scene.workloads.scale("default/web", replicas);
  }
}

TEST(Provisioning, PutsLaterPodsInTheSpareCapacityOfAStartingNode) {
  Scene scene;
  scene.apply(pool_yaml() + workload_yaml({}));
  scene.begin();
  scene.run_for(5s);
  scene.apply(workload_yaml({"late"}));
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_EQ(scene.claims_made, 1);
}

TEST(Provisioning, ReservesForDaemonsThatTheHoldKeepsOff) {
  Scene scene;
  scene.apply(pool_yaml() + workload_yaml({.name = "logs", .requests = "cpu: 500m", .kind = "DaemonSet"}) +
              workload_yaml({.replicas = 21, .requests = "cpu: 500m", .spec = spread_over(kZoneLabel)}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  scene.run_for(5s);
  EXPECT_EQ(scene.pods_by(label::kInstanceType, "logs"), (Counts{{"c4", 3}}));
}

TEST(Provisioning, SaysWhyAPodFitsNowhereAndPlacesItOnceItCan) {
  Scene scene;
  scene.apply(pool_yaml({.spec = "limits: {cpu: 2}"}) + workload_yaml({.requests = "cpu: 3"}));
  scene.begin();
  scene.run_for(4min);
  ASSERT_THAT(scene.told("FailedScheduling"), SizeIs(1));
  EXPECT_THAT(scene.told("FailedScheduling"), Each(HasSubstr("limit")));
  scene.apply(pool_yaml());
  EXPECT_TRUE(scene.run_until_all_run(90s));
}

TEST(Provisioning, CountsClaimsThatAreNotLaunchedAgainstLimits) {
  Scene scene;
  scene.cloud.behaviour.call = {30s, 30s};
  scene.apply(pool_yaml({.spec = "limits: {cpu: 2}"}) + workload_yaml({.requests = "cpu: 2"}));
  scene.begin();
  scene.run_for(5s);
  scene.workloads.scale("default/web", 2);
  scene.run_for(5min);
  EXPECT_EQ(scene.claims_made, 1);
}

TEST(Provisioning, GivesScarceCapacityToAMoreImportantPodThatComesLater) {
  Scene scene;
  scene.apply(pool_yaml({.spec = "limits: {cpu: 2}"}) + workload_yaml({.requests = "cpu: 2"}));
  scene.begin();
  scene.run_for(5s);
  scene.apply(workload_yaml({.name = "vital", .requests = "cpu: 2", .spec = "priority: 1000"}));
  scene.run_for(2min);
  EXPECT_EQ(scene.pods_by(label::kInstanceType, "vital"), (Counts{{"c2", 1}}));
}

TEST(Provisioning, GoesElsewhereAtOnceWhereCapacityHasRunOut) {
  Scene scene;
  scene.cloud.behaviour.shortages = {{{std::string(label::kInstanceType), "c2"}}};
  scene.apply(pool_yaml() + workload_yaml({}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run(80s));
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"m2", 1}}));
  EXPECT_THAT(scene.told("InsufficientCapacityError"), SizeIs(1));
}

TEST(Provisioning, IsNotStalledByANodeThatNeverComes) {
  Scene scene;
  scene.cloud.behaviour.never_registers = 1;
  scene.apply(pool_yaml() + workload_yaml({.requests = "cpu: 2"}));
  scene.begin();
  scene.run_for(5s);
  scene.cloud.behaviour.never_registers = 0;
  scene.apply(workload_yaml({"other", 1, "cpu: 2"}));
  EXPECT_TRUE(scene.run_until([&] { return scene.running() == 1; }, 80s));
  EXPECT_TRUE(scene.run_until_all_run(17min));
  scene.run_for(1min);
  EXPECT_THAT(scene.cloud.instances(), SizeIs(2));
}

TEST(Provisioning, LiftsAHoldWhoseSpreadWaitsForANodeThatNeverComes) {
  Scene scene;
  scene.cloud.on_change = [&](auto*, auto*) {
    scene.cloud.behaviour.never_registers = scene.cloud.instances().size() == 3 ? 1 : 0;
  };
  scene.apply(pool_yaml() + workload_yaml({.replicas = 6, .spec = spread_over(kZoneLabel)}));
  scene.begin();
  scene.run_for(3min);
  EXPECT_EQ(scene.nodes_tainted(taint_key::kHold), 0);
  EXPECT_GE(scene.running(), 4);
}

TEST(Provisioning, LiftsItsHoldsWhenItStops) {
  Scene scene;
  scene.apply(pool_yaml() + workload_yaml({}));
  scene.begin();
  ASSERT_TRUE(scene.run_until([&] { return scene.nodes_tainted(taint_key::kHold) == 1; }));
  scene.stop();
  EXPECT_EQ(scene.nodes_tainted(taint_key::kHold), 0);
  EXPECT_TRUE(scene.run_until_all_run());
}

TEST(Provisioning, LeavesAPodWithAnUnboundClaimToTheScheduler) {
  Scene scene;
  scene.apply(pool_yaml() +
              "{kind: StorageClass, metadata: {name: disk}, provisioner: example.com/disk, "
              "volumeBindingMode: WaitForFirstConsumer}\n---\n"
              "{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: disk}}\n---\n" +
              workload_yaml({.spec = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"}));
  scene.begin();
  EXPECT_TRUE(scene.run_until_all_run(70s));
  EXPECT_THAT(scene.told("Scheduled"), IsEmpty());
}

TEST(Provisioning, TellsAtOnceWhenAPodWaitsForAnotherReason) {
  Scene scene;
  scene.apply(workload_yaml({"huge", 1, "cpu: 99"}));
  scene.begin();
  scene.run_for(30s);
  scene.apply(pool_yaml());
  scene.run_for(30s);
  EXPECT_THAT(scene.told("FailedScheduling"),
              ::testing::ElementsAre(HasSubstr("no NodePool"), HasSubstr("99")));
}

TEST(Provisioning, WritesNothingInADryRun) {
  Scene scene;
  scene.settings.dry_run = true;
  scene.with_kwok = true;
  scene.apply(pool_yaml() + workload_yaml({}) + workload_yaml({"huge", 1, "cpu: 99"}));
  scene.begin();
  scene.run_for(5min);
  EXPECT_EQ(scene.writes, 0);
  EXPECT_THAT(scene.events, IsEmpty());
  EXPECT_THAT(scene.logs, Contains("would launch nodeclaim"));
}

TEST(Provisioning, IsSilentOnceAllIsDone) {
  Scene scene;
  scene.apply(tight_demand());
  scene.begin();
  scene.run_for(5min);
  scene.writes = 0;
  scene.run_for(3h);
  EXPECT_EQ(scene.writes, 0);
}

TEST(Overlays, ChangeWhatIsCheapestAndSayIfTheyClash) {
  const auto overlay = [](const std::string& name, const std::string& price) {
    return concat(
        "{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: ", name,
        "}, spec: {price: '", price,
        "', requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m8]}]}}\n---\n");
  };
  Scene scene;
  scene.settings.gates.node_overlay = true;
  scene.apply(pool_yaml() + overlay("a-loser", "9") + overlay("b-discount", "0.01") + workload_yaml({}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"m8", 1}}));
  EXPECT_EQ(scene.first_claim()->meta.annotations.get(annotation::kPriceOverlay), "true");
  EXPECT_EQ(shown(scene.state().overlays.find("a-loser")->conditions, condition::kValidated),
            "False/Conflict");
  EXPECT_EQ(shown(scene.state().overlays.find("b-discount")->conditions, condition::kReady), "True");
}

TEST(Buffers, KeepCapacityFreeAndAreRefilled) {
  Scene scene;
  scene.settings.gates.capacity_buffer = true;
  scene.apply(pool_yaml({.disruption = "consolidateAfter: 0s"}) +
              workload_yaml({.replicas = 0, .requests = "cpu: 2"}) +
              "{apiVersion: autoscaling.x-k8s.io/v1beta1, kind: CapacityBuffer, metadata: {name: spare}, "
              "spec: {scalableRef: {kind: Deployment, name: web}, replicas: 1}}");
  scene.begin();
  scene.run_for(10min);
  EXPECT_EQ(scene.claims_made, 1);
  EXPECT_EQ(shown(scene.state().buffers.find("default/spare")->conditions, "Provisioning"),
            "True/CapacityPlanned");
  scene.workloads.scale("default/web", 1);
  EXPECT_TRUE(scene.run_until_all_run(3s));
  scene.run_for(2min);
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 2}}));
}

TEST(KwokFaults, AreAskedForOnTheNodeClass) {
  const auto scene_with = [](const std::string& annotations) {
    auto scene = std::make_unique<Scene>();
    scene->with_kwok = true;
    scene->apply(pool_yaml() + workload_yaml({}) +
                 "{kind: KWOKNodeClass, metadata: {name: default, annotations: {" + annotations + "}}}");
    scene->begin();
    scene->run_for(1min);
    return scene;
  };
  EXPECT_EQ(scene_with("nodesmith.io/no-capacity: node.kubernetes.io/instance-type=c2")
                ->nodes_by(label::kInstanceType),
            (Counts{{"m2", 1}}));
  EXPECT_EQ(scene_with("nodesmith.io/launch-delay: 2m")->first_claim()->status.provider_id, "");
  const auto lost = scene_with("nodesmith.io/never-register: 100%");
  EXPECT_EQ(shown(lost->first_claim()->status.conditions, condition::kRegistered), "Unknown/NodeNotFound");
  const auto typo = scene_with("nodesmith.io/launch-delay: soon");
  EXPECT_THAT(typo->first_claim()->status.conditions.find(condition::kLaunched)->message,
              HasSubstr("launch-delay"));
  EXPECT_THAT(typo->logs, Not(Contains("launched nodeclaim")));
}

}  // namespace
}  // namespace nodesmith::testing
