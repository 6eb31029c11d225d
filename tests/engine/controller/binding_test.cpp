// Pods land where they were planned, and preempt nobody on the way.

#include "controller/slow_scene.hpp"

namespace nodesmith::testing {
namespace {

using controller::PodPlacement;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST_P(EitherPlacement, AMoveOfImportantPodsPreemptsNobody) {
  Slow scene(GetParam());
  scene.settings.solve.keep_apart = false;
  scene.bring_up(pool_yaml({.requirements = only_types("c4"), .spec = "weight: 9"}) +
                 workload_yaml({"web", 3, "cpu: 1", "priority: 1000"}));
  scene.bring_up(
      pool_yaml({.name = "other", .requirements = only_types("c4")}) +
      workload_yaml({"bystander", 4, "cpu: 1", in_pool("other"), "karpenter.sh/do-not-disrupt: 'true'"}));
  scene.apply(
      pool_yaml({.requirements = only_types("c4"), .spec = "weight: 9", .node_metadata = kSecondEdition}));
  EXPECT_TRUE(scene.run_until_rolled());
  EXPECT_EQ(scene.preempted, 0);
}

// Pods of 2 CPUs, each on a node and in a pool of its own, and a node with some room for their successors.
class LateSuccessor : public Slow {
 public:
  explicit LateSuccessor(PodPlacement placement) : Slow(placement) { settings.solve.keep_apart = false; }

  void add(const std::string& name, const std::string& kind, int priority, int replicas = 1) {
    const std::string in_either_pool = concat(
        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [",
        "{matchExpressions: [{key: ", label::kNodePool, ", operator: In, values: [room, ", name, "]}]}]}}}");
    bring_up(pool(name, "") +
             workload_yaml({.name = name,
                            .replicas = replicas,
                            .requests = "cpu: 2",
                            .spec = concat(in_either_pool,
                                           ", terminationGracePeriodSeconds: 600, priority: ", priority),
                            .kind = kind}));
  }

  void add_room_for(int pods) {
    bring_up(pool_yaml({.name = "room", .requirements = only_types("c8")}) +
             workload_yaml({"bystander", 1, concat("cpu: ", 8 - (2 * pods)), in_pool("room")}));
  }

  void drift(const std::string& name) { apply(pool(name, kSecondEdition)); }

  // Drifts just the node of that pod, and runs until the pod is evicted.
  void evict(const std::string& pod, Duration time_to_stop) {
    const auto record = [&] { return state().pods.find("default/" + pod); };
    NodeClaimRecord claim = *state().node_claim_of(*state().nodes.find(record()->node));
    claim.meta.annotations[annotation::kPoolHash] = "other";
    server.write(std::move(claim));
    timings.pod_stop = {time_to_stop, time_to_stop};
    ASSERT_TRUE(run_until([&] { return record()->meta.deleted.has_value(); }));
    run_for(1s);
    timings.pod_stop = {1s, 1s};
  }

  // `vital-1` has gone, and is not made again until `vital-0` has taken 5 minutes to stop and is back.
  void wait_behind_a_sibling() {
    add("vital", "StatefulSet", 1000, 2);
    add("web", "Deployment", 0);
    add_room_for(1);
    evict("vital-1", 10s);
    timings.pod_stop = {5min, 5min};
    server.remove(ObjectRef::to(Kind::kPod, state().pods.find("default/vital-0")->meta));
    run_for(15s);
    timings.pod_stop = {1s, 1s};
    ASSERT_EQ(state().pods.find("default/vital-1"), nullptr);
  }

 private:
  static std::string pool(const std::string& name, const std::string& metadata) {
    return pool_yaml(
        {.name = name, .requirements = only_types("c2"), .spec = "weight: 9", .node_metadata = metadata});
  }
};

TEST(LateSuccessors, KeepTheirRoomFromABoundWaveAndEarlierEvictionsTogether) {
  LateSuccessor scene(PodPlacement::kBind);
  scene.add("vital", "StatefulSet", 1000);
  scene.add("db", "StatefulSet", 0);
  scene.add("web", "Deployment", 0);
  scene.add_room_for(2);
  scene.evict("vital-0", 5min);
  scene.evict("db-0", 3min);
  scene.drift("web");
  scene.run_for(20min);
  EXPECT_EQ(scene.preempted, 0);
  EXPECT_THAT(scene.evicted, ElementsAre("vital", "db", "web"));
}

TEST_P(EitherPlacement, ASuccessorKeepsItsRoomWhileAnEarlierPodOfItsStatefulSetStops) {
  LateSuccessor scene(GetParam());
  scene.wait_behind_a_sibling();
  scene.run_for(3min);
  scene.drift("web");
  scene.run_for(20min);
  EXPECT_EQ(scene.preempted, 0);
  EXPECT_THAT(scene.evicted, ElementsAre("vital", "web"));
}

TEST_P(EitherPlacement, ASuccessorThatItsStatefulSetHoldsBackKeepsItsRoomAfterACrash) {
  LateSuccessor scene(GetParam());
  scene.wait_behind_a_sibling();
  scene.crash();
  scene.run_for(5s);
  scene.judge.note_restart();
  scene.begin();
  scene.run_for(1min);
  scene.drift("web");
  scene.run_for(20min);
  EXPECT_EQ(scene.preempted, 0);
  EXPECT_THAT(scene.evicted, ElementsAre("vital", "web"));
}

TEST(Binds, WaitForAMoreImportantPodThatWouldComeBackToPreempt) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    Scene scene(seed);
    int preempted = 0;
    scene.scheduler.on_preemption = [&](const PodRecord&, const PodRecord&) { ++preempted; };
    scene.apply(pool_yaml({.requirements = only_types("c2")}) + workload_yaml({"web", 1, "cpu: 2"}) +
                workload_yaml({"vital", 1, "cpu: 2", "priority: 1000"}));
    scene.begin();
    EXPECT_TRUE(scene.run_until_all_run());
    EXPECT_EQ(preempted, 0) << "seed " << seed;
  }
}

TEST(Binds, WaitUntilTheKubeletHasHeardThatItsTaintIsLifted) {
  Slow scene;
  scene.timings.kubelet_lag = {300ms, 300ms};
  scene.bring_up(pool_yaml({.node_spec = "startupTaints: [{key: boot, effect: NoExecute}]"}) +
                 workload_yaml({}));
  EXPECT_THAT(scene.told("Scheduled"), SizeIs(1));
}

TEST(Binds, LeaveAGangToTheScheduler) {
  Slow scene;
  scene.bring_up(pool_yaml() + workload_yaml({.spec = "schedulingGroup: {podGroupName: all}"}));
  EXPECT_THAT(scene.told("Scheduled"), IsEmpty());
}

TEST_P(EitherPlacement, CapacityThatWaitsForAVolumeIsNotGivenAway) {
  Slow scene(GetParam());
  scene.timings.volume = {5min, 5min};
  scene.bring_up(pool_yaml({.name = "other", .requirements = only_types("c4")}) +
                 workload_yaml({"first", 1, "cpu: 1"}));
  scene.bring_up(pool_yaml({.requirements = only_types("c4"), .spec = "weight: 9"}) +
                 workload_yaml({"filler", 1, "cpu: 3"}));
  scene.bring_up(workload_yaml({"web", 1, "cpu: 3"}));
  scene.workloads.scale("default/filler", 0);
  scene.run_for(5s);
  scene.apply(
      kDiskClass +
      workload_yaml(
          {.name = "db", .requests = "cpu: 2900m", .kind = "StatefulSet", .outer_spec = kDiskTemplate}));
  scene.run_for(5s);
  scene.apply(
      pool_yaml({.requirements = only_types("c4"), .spec = "weight: 9", .node_metadata = kSecondEdition}));
  EXPECT_TRUE(scene.run_until_rolled());
  EXPECT_TRUE(scene.run_until_all_run());
}

TEST(Holds, LetAPodThatOnlyTheSchedulerCanPlaceLandDuringALongDrain) {
  Slow scene;
  scene.settings.solve.keep_apart = false;
  scene.bring_up(pool_yaml({.requirements = only_types("c8")}) + kDiskClass + workload_yaml({"web", 6}) +
                 budget_yaml("web", "maxUnavailable: 1"));
  scene.apply(pool_yaml({.requirements = only_types("c8"), .node_metadata = kSecondEdition}));
  ASSERT_TRUE(scene.run_until([&] { return !scene.evicted.empty(); }));
  scene.apply(workload_yaml({.name = "db", .kind = "StatefulSet", .outer_spec = kDiskTemplate}));
  EXPECT_TRUE(scene.run_until([&] { return !scene.pods_by(label::kZone, "db").empty(); }, 30s));
  EXPECT_TRUE(scene.run_until_rolled());
}

TEST(Holds, LetTheDaemonSetLandThatLiftsAStartupTaint) {
  Slow scene;
  scene.daemon_sets.taint_lifters = {{"boot", "network"}};
  const std::string boots = "startupTaints: [{key: boot, effect: NoSchedule}]";
  scene.bring_up(pool_yaml({.node_spec = boots}) + workload_yaml({}) +
                 workload_yaml({.name = "network",
                                .requests = "cpu: 100m",
                                .spec = "tolerations: [{key: boot, operator: Exists}]",
                                .kind = "DaemonSet"}));
  EXPECT_THAT(scene.told("Scheduled"), SizeIs(1));
  scene.apply(pool_yaml({.node_spec = boots, .node_metadata = kSecondEdition}));
  EXPECT_TRUE(scene.run_until_rolled("web", 3min));
}

TEST(Holds, LetDaemonSetsLandOnAReplacementBeforeItsPodsDo) {
  Slow scene;
  scene.bring_up(pool_yaml() + workload_yaml({"web", 4, "cpu: 400m"}) +
                 budget_yaml("web", "maxUnavailable: 1") +
                 workload_yaml({.name = "logs", .requests = "cpu: 100m", .kind = "DaemonSet"}));
  scene.state().pods.on_change([&](const PodRecord* before, const PodRecord* after) {
    if (before != nullptr && after != nullptr && before->node != after->node && !after->is_daemon()) {
      EXPECT_TRUE(std::ranges::any_of(scene.state().pods_on(after->node), &PodRecord::is_daemon));
    }
  });
  scene.apply(pool_yaml({.node_metadata = kSecondEdition}));
  EXPECT_TRUE(scene.run_until_rolled());
}

TEST(Holds, CountTheirTimeFromWhenTheNodeIsReady) {
  Slow scene;
  scene.timings.node_ready = {75s, 75s};
  scene.bring_up(pool_yaml() + workload_yaml({}));
  EXPECT_THAT(scene.told("Scheduled"), SizeIs(1));
}

TEST(Nominations, AreFilledByPodsThatBindingHasRelabelled) {
  Scene scene;
  scene.settings.placement = PodPlacement::kScheduler;
  scene.apply(pool_yaml() + workload_yaml({"web", 2}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  const int claims = scene.claims_made;
  scene.workloads.scale("default/web", 4);
  EXPECT_TRUE(scene.run_until([&] { return scene.claims_made > claims; }, 3s));
}

}  // namespace
}  // namespace nodesmith::testing
