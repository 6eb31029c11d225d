// What is broken or slow is named, holds up nothing else, and is not paid for without end.

#include "controller/slow_scene.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

TEST_P(EitherPlacement, ABrokenPoolHoldsUpNoOtherPoolsDrift) {
  Slow scene(GetParam());
  const auto pools = [](const std::string& metadata) {
    return pool_yaml({.name = "broken", .node_metadata = metadata}) + pool_yaml({.node_metadata = metadata});
  };
  scene.bring_up(pools("") + workload_yaml({"db", 1, "cpu: 1", in_pool("broken")}) +
                 workload_yaml({"web", 1, "cpu: 1", in_pool("default")}));
  scene.kubelets.never_ready = [](const NodeRecord& node) {
    return node.meta.labels.get(label::kNodePool) == "broken";
  };
  scene.apply(pools(kSecondEdition));
  EXPECT_TRUE(scene.run_until_rolled("web", 3min));
  scene.run_for(15min);
  EXPECT_THAT(scene.told("DisruptionRolledBack"), Contains(HasSubstr("has not started")));
  EXPECT_THAT(scene.evicted, Not(Contains("db")));
}

TEST_P(EitherPlacement, APodThatIsSlowToStopHoldsUpNoOtherPoolsDrift) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml({.name = "slow"}) + pool_yaml() +
                 workload_yaml({"web", 1, "cpu: 2", in_pool("default")}) +
                 workload_yaml({.name = "db",
                                .spec = in_pool("slow") + ", terminationGracePeriodSeconds: 3600",
                                .kind = "StatefulSet"}));
  scene.timings.pod_stop = {50min, 50min};
  scene.apply(pool_yaml({.name = "slow", .node_metadata = kSecondEdition}));
  ASSERT_TRUE(scene.run_until([&] { return !scene.evicted.empty(); }));
  scene.timings.pod_stop = {1s, 1s};
  scene.apply(pool_yaml({.node_metadata = kSecondEdition}));
  EXPECT_TRUE(scene.run_until_rolled("web", 2min));
  EXPECT_TRUE(scene.run_until_rolled("db", 51min));
  EXPECT_EQ(scene.claims_made, 4);
  EXPECT_THAT(scene.told("AwaitingPodTermination"), Contains(HasSubstr("default/db-0")));
}

TEST_P(EitherPlacement, ANodeThatNeverFinishesStartingIsNamedAndReplacedWithABackOff) {
  Slow scene(GetParam());
  scene.daemon_sets.taint_lifters = {{"boot", "nobody"}};
  scene.apply(pool_yaml({.node_spec = "startupTaints: [{key: boot, effect: NoSchedule}]"}) +
              workload_yaml({}));
  scene.begin();
  scene.run_for(5min);
  EXPECT_THAT(scene.told("FailedToStart"), Contains(HasSubstr("boot:NoSchedule")));
  scene.run_for(13min);
  EXPECT_EQ(scene.claims_made, 2);
  scene.run_for(5h);
  EXPECT_LE(scene.claims_made, 14);
  EXPECT_THAT(scene.told("LaunchBackOff"), Contains(HasSubstr("15m")));
  EXPECT_THAT(scene.told("FailedScheduling"), Contains(HasSubstr("boot:NoSchedule")));
  scene.daemon_sets.taint_lifters.clear();
  EXPECT_TRUE(scene.run_until_all_run(35min));
}

TEST_P(EitherPlacement, ATaintThatNoPoolDeclaresIsWaitedForAndNamed) {
  for (const bool is_lifted : {false, true}) {
    Slow scene(GetParam());
    scene.kubelets.agent_taints = [](const NodeRecord&) { return std::vector<Taint>{{"agent"}}; };
    scene.daemon_sets.taint_lifters = {{"agent", is_lifted ? "network" : "nobody"}};
    scene.apply(pool_yaml() + workload_yaml({}) +
                workload_yaml({.name = "network",
                               .requests = "cpu: 100m",
                               .spec = "tolerations: [{key: agent, operator: Exists}]",
                               .kind = "DaemonSet"}));
    scene.begin();
    scene.run_for(5min);
    EXPECT_EQ(scene.claims_made, 1);
    EXPECT_EQ(scene.ready(), is_lifted ? 1 : 0);
    EXPECT_THAT(scene.told("UndeclaredTaint"), Contains(HasSubstr("agent:NoSchedule")));
    scene.run_for(1h);
    EXPECT_LE(scene.claims_made, is_lifted ? 1 : 7);
    EXPECT_LE(scene.cloud.instances().size(), 1);
  }
}

TEST(Budgets, AreNotUsedUpForGoodByADeadNode) {
  Slow scene;
  scene.bring_up(pool_yaml({.disruption = kConsolidates}) + workload_yaml({"web", 5, "cpu: 2"}));
  scene.judge.note_forced(scene.first_node()->provider_id);
  scene.kubelets.silence(scene.first_node()->meta.name);
  scene.workloads.scale("default/web", 1);
  scene.run_for(15min);
  EXPECT_THAT(scene.cloud.instances(), SizeIs(1));
}

TEST(Budgets, AreNotUsedUpByANodeThatOnlyWaitsForAPodToStop) {
  Slow scene;
  scene.bring_up(
      pool_yaml({.disruption = kConsolidates}) + workload_yaml({"web", 2, "cpu: 2"}) +
      workload_yaml({"slow", 1, "cpu: 2", "terminationGracePeriodSeconds: 43200", "", "Deployment"}));
  scene.timings.pod_stop = {12h, 12h};
  scene.workloads.scale("default/slow", 0);
  scene.run_for(1min);
  scene.timings.pod_stop = {1s, 1s};
  scene.workloads.scale("default/web", 0);
  scene.run_for(10min);
  EXPECT_LE(scene.cloud.instances().size(), 1);
  EXPECT_NE(scene.pod_of("slow"), nullptr);
}

TEST_P(EitherPlacement, NodesThatAreTooFullForANewDaemonSetAreReplaced) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml() + workload_yaml({"web", 2, "cpu: 2", one_per_node()}));
  scene.apply(workload_yaml({.name = "tracer", .requests = "cpu: 300m", .kind = "DaemonSet"}));
  scene.run_for(15min);
  EXPECT_EQ(scene.pods_by(label::kInstanceType, "tracer"), (Counts{{"c4", 2}}));
  EXPECT_EQ(scene.fewest_ready, 1);
  EXPECT_THAT(scene.told("NoRoomForDaemonSet"), Contains(HasSubstr("default/tracer")));
}

TEST(ShortJobs, KeepOnlyTheNodeThatTheyNeed) {
  for (const int services : {1, 0}) {
    Scene scene;
    scene.apply(pool_yaml({.requirements = only_types("c2"),
                           .disruption = "consolidationPolicy: WhenEmpty, consolidateAfter: 60s"}) +
                workload_yaml({"web", 3, "cpu: 1500m"}));
    scene.begin();
    ASSERT_TRUE(scene.run_until_all_run());
    scene.workloads.scale("default/web", services);
    for (int job = 0; job < 60; ++job) {
      scene.apply(workload_yaml({.name = concat("job", job), .requests = "cpu: 100m", .kind = "Job"}));
      scene.run_for(5s);
      scene.workloads.complete(concat("default/job", job, "-0"));
      scene.run_for(7s);
    }
    EXPECT_THAT(scene.cloud.instances(), SizeIs(1)) << services << " services";
    EXPECT_EQ(scene.claims_made, 3);
  }
}

TEST(Drift, NamesTheFieldThatHasChanged) {
  Slow scene;
  const std::string frozen = "consolidateAfter: Never, budgets: [{nodes: '0'}]";
  scene.bring_up(pool_yaml({.disruption = frozen}) + workload_yaml({}));
  scene.apply(
      pool_yaml({.disruption = frozen, .node_spec = "expireAfter: 9h", .node_metadata = kSecondEdition}));
  scene.run_for(5s);
  EXPECT_THAT(scene.first_claim()->status.conditions.find(condition::kDrifted)->message,
              HasSubstr("metadata.labels.edition, spec.expireAfter"));
}

}  // namespace
}  // namespace nodesmith::testing
