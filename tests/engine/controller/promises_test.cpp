// One case for each way in which a real cluster has been seen to come to harm. The fault runs check the same
// promises on random clusters.

#include <gmock/gmock.h>

#include <algorithm>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/judge.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

using controller::PodPlacement;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

const std::string kSecondEdition = "labels: {edition: second}";
const std::string kConsolidates = "consolidateAfter: 0s";

std::string only_types(const std::string& types) {
  return concat("{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, {key: ",
                label::kInstanceType, ", operator: In, values: [", types, "]}");
}

std::string in_pool(const std::string& pool) {
  return concat("nodeSelector: {", label::kNodePool, ": ", pool, "}");
}

// Pods take 30 s to be Ready, and a Judge looks on.
class Slow : public Scene {
 public:
  explicit Slow(PodPlacement placement = PodPlacement::kBind,
                std::shared_ptr<const Catalog> types = small_catalog())
      : Scene(1, std::move(types)) {
    settings.placement = placement;
    timings.pod_start = {30s, 30s};
    state().pods.on_change([this](auto*, auto*) { fewest_ready = std::min(fewest_ready, ready()); });
    scheduler.on_preemption = [this](const PodRecord&, const PodRecord&) { ++preempted; };
  }
  Slow(const Slow&) = delete;
  Slow& operator=(const Slow&) = delete;
  ~Slow() override { EXPECT_THAT(judge.breaches, IsEmpty()); }

  Judge judge{*this};
  int fewest_ready = 0;  // Of `web`, since bring_up().
  int preempted = 0;

  void bring_up(const std::string& manifests) {
    apply(manifests);
    if (!is_running()) begin();
    EXPECT_TRUE(run_until_all_run());
    run_for(10s);
    fewest_ready = ready();
  }

  bool run_until_rolled(const std::string& owner = "web", Duration most = 30min) {
    return run_until(
        [&] { return ready(owner) > 0 && pods_by("edition", owner) == Counts{{"second", ready(owner)}}; },
        most);
  }

  [[nodiscard]] PodPtr pod_of(const std::string& owner) const {
    const auto pods = state().pods.all();
    const auto found =
        std::ranges::find(pods, owner, [](const PodPtr& pod) { return pod->spec->owner_name; });
    return found != pods.end() ? *found : nullptr;
  }
};

class EitherPlacement : public ::testing::TestWithParam<PodPlacement> {};
INSTANTIATE_TEST_SUITE_P(, EitherPlacement, ::testing::Values(PodPlacement::kBind, PodPlacement::kScheduler),
                         [](const auto& test) {
                           return test.param == PodPlacement::kBind ? "Bind" : "Scheduler";
                         });

TEST_P(EitherPlacement, AMoveOverSeveralNodesWaitsForEachNodesPodsToBeReady) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml({.requirements = only_types("c8")}) +
                 workload_yaml({"web", 2, "cpu: 1", one_per_node()}));
  scene.apply(pool_yaml({.disruption = kConsolidates}));
  scene.run_for(20min);
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 2}}));
  EXPECT_EQ(scene.fewest_ready, 1);
}

TEST_P(EitherPlacement, AQuarterOfAWorkloadIsDownAtMostAndEachPodMovesOnce) {
  Slow scene(GetParam());
  const PoolSketch pool{.requirements = only_types("c4"),
                        .disruption = "consolidateAfter: Never, budgets: [{nodes: '2'}]"};
  scene.bring_up(pool_yaml(pool) + workload_yaml({"web", 20, "cpu: 1"}));
  scene.workloads.scale("default/web", 16);
  scene.bring_up("");
  scene.apply(pool_yaml(
      {.requirements = pool.requirements, .disruption = pool.disruption, .node_metadata = kSecondEdition}));
  ASSERT_TRUE(scene.run_until_rolled());
  EXPECT_EQ(scene.fewest_ready, 12);
  EXPECT_THAT(scene.evicted, SizeIs(16));
}

TEST_P(EitherPlacement, NodesThatExpireTogetherAreReplacedBeforehand) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml({.node_spec = "expireAfter: 40m"}) +
                 workload_yaml({"web", 4, "cpu: 1", one_per_node()}));
  scene.clock.run_until(Scene::kStart + 39min);
  EXPECT_THAT(scene.evicted, SizeIs(4));
  EXPECT_EQ(scene.fewest_ready, 3);
  EXPECT_THAT(scene.told("Evicted"), Each(HasSubstr("Expired")));
}

TEST_P(EitherPlacement, NodesThatABudgetKeepsExpireWithTheirReplacementsFirst) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml({.disruption = "consolidateAfter: Never, budgets: [{nodes: '0'}]",
                            .node_spec = "expireAfter: 20m"}) +
                 workload_yaml({"web", 6, "cpu: 1"}));
  scene.clock.run_until(Scene::kStart + 30min);
  EXPECT_THAT(scene.evicted, SizeIs(6));
  EXPECT_EQ(scene.fewest_ready, 5);
  EXPECT_THAT(scene.told("Expired"), Contains(HasSubstr("20m")));
  EXPECT_THAT(scene.logs, Contains("deleting expired nodeclaim"));
}

TEST_P(EitherPlacement, ThePodsOfADeletedPoolWaitForNodesOfAnother) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml({.spec = "weight: 9"}) + pool_yaml({.name = "other"}) + workload_yaml({"web", 4}));
  scene.server.remove({Kind::kNodePool, "", "default"});
  scene.run_for(10min);
  EXPECT_EQ(scene.pods_by(label::kNodePool), (Counts{{"other", 4}}));
  EXPECT_EQ(scene.fewest_ready, 3);
  EXPECT_THAT(scene.told("Evicted"), Each(HasSubstr("NodePoolDeleted")));
}

TEST(Expiry, WithNoReplacementDrainsOneNodeAtATimeAndSparesTheLastReplica) {
  Slow scene;
  scene.bring_up(pool_yaml({.node_spec = "expireAfter: 20m"}) +
                 workload_yaml({"web", 3, "cpu: 1", one_per_node()}));
  scene.cloud.behaviour.shortages = {{}};
  scene.clock.run_until(Scene::kStart + 25min);
  EXPECT_EQ(scene.ready(), 2);
  scene.run_for(1h);
  EXPECT_EQ(scene.fewest_ready, 1);
  EXPECT_THAT(scene.told("DrainWaiting"),
              Contains(HasSubstr("another Ready replica of ReplicaSet default/web")));

  const NodeClaimPtr claim = scene.state().node_claim_of(*scene.first_node());
  Meta impatient = claim->meta;
  impatient.annotations[annotation::kDrainAtOnce] = "Teardown";
  scene.judge.note_forced(claim->status.provider_id);
  scene.server.update_meta(Kind::kNodeClaim, claim->meta, impatient);
  scene.run_for(1min);
  EXPECT_EQ(scene.state().nodes.size(), 0);
}

TEST_P(EitherPlacement, PodsThatTolerateEveryTaintAreEvictedWithinTheirBudget) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml({.requirements = only_types("c2")}) + budget_yaml("web", "minAvailable: 1") +
                 workload_yaml({"web", 2, "cpu: 1500m", "tolerations: [{operator: Exists}]"}));
  scene.apply(pool_yaml({.requirements = only_types("c2"), .node_metadata = kSecondEdition}));
  ASSERT_TRUE(scene.run_until_rolled());
  scene.run_for(5min);
  EXPECT_EQ(scene.nodes_by("edition"), (Counts{{"second", 2}}));
  EXPECT_THAT(scene.evicted, Not(IsEmpty()));
  EXPECT_EQ(scene.fewest_ready, 1);
}

TEST(Successors, ThatAreNeverReadyStopTheRollAndAreNamed) {
  Slow scene;
  scene.bring_up(pool_yaml() + workload_yaml({"web", 2, "cpu: 1", one_per_node()}));
  scene.timings.pod_start = {100h, 100h};
  scene.apply(pool_yaml({.node_metadata = kSecondEdition}));
  scene.run_for(3h);
  EXPECT_EQ(scene.fewest_ready, 1);
  EXPECT_THAT(scene.told("SuccessorOverdue"), Contains(HasSubstr("default/web")));
  EXPECT_THAT(scene.told("DisruptionBlocked"), Contains(HasSubstr("another Ready replica")));
}

TEST_P(EitherPlacement, AnInterruptionDoesNotWaitForTheMoveThatHadChosenItsNode) {
  Slow scene(GetParam());
  scene.bring_up(pool_yaml() + workload_yaml({}));
  const NodePtr old = scene.first_node();
  scene.cloud.behaviour.boot = {150s, 150s};
  scene.apply(pool_yaml({.node_metadata = kSecondEdition}));
  ASSERT_TRUE(scene.run_until([&] { return scene.nodes_tainted(taint_key::kDisrupted) == 1; }));
  scene.run_for(5s);
  scene.judge.note_forced(old->provider_id);
  scene.server.remove(ObjectRef::to(Kind::kNodeClaim, scene.state().node_claim_of(*old)->meta));
  EXPECT_TRUE(scene.run_until([&] { return !scene.evicted.empty(); }, 2s));
}

TEST(Interruption, EndsTheWaitOfAnExpiredNode) {
  Slow scene;
  scene.bring_up(pool_yaml({.disruption = "consolidateAfter: Never, budgets: [{nodes: '0'}]",
                            .node_spec = "expireAfter: 10m"}) +
                 workload_yaml({}));
  const NodePtr old = scene.first_node();
  scene.cloud.behaviour.boot = {4min, 4min};
  scene.clock.run_until(Scene::kStart + 11min);
  ASSERT_THAT(scene.evicted, IsEmpty());
  scene.judge.note_forced(old->provider_id);
  scene.cloud.interrupt(old->provider_id, 2min);
  EXPECT_TRUE(scene.run_until([&] { return !scene.evicted.empty(); }, 2s));
}

TEST(Moves, TakeANodeOutOfLoadBalancersBeforeTheFirstEvictionAndPutItBackOnARollback) {
  Slow scene;
  scene.bring_up(pool_yaml() + workload_yaml({}) + workload_yaml({"db", 1, "cpu: 1"}) +
                 budget_yaml("db", "maxUnavailable: 1"));
  const std::string old = scene.first_node()->meta.name;
  const auto is_excluded = [&] {
    return scene.state().nodes.find(old)->meta.labels.contains(kExcludeFromLoadBalancers);
  };
  scene.apply(pool_yaml({.node_metadata = kSecondEdition}));
  ASSERT_TRUE(scene.run_until(is_excluded));
  EXPECT_THAT(scene.evicted, IsEmpty());
  NodeRecord annotated = *scene.state().nodes.find(old);
  annotated.meta.annotations[kDoNotDisrupt] = "true";
  scene.server.write(annotated);
  scene.run_for(5s);
  EXPECT_FALSE(is_excluded());
}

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

TEST(KeepingApart, OutlastsARoll) {
  Slow scene;
  scene.settings.solve.keep_apart = true;
  const PoolSketch pool{.requirements = only_types("c4")};
  scene.bring_up(pool_yaml(pool) + workload_yaml({"web", 2, "cpu: 100m"}));
  ASSERT_THAT(scene.pods_by(label::kHostname), SizeIs(2));
  scene.apply(pool_yaml({.requirements = pool.requirements, .node_metadata = kSecondEdition}));
  ASSERT_TRUE(scene.run_until_rolled());
  EXPECT_THAT(scene.pods_by(label::kHostname), SizeIs(2));
  EXPECT_THAT(scene.told("Scheduled"), SizeIs(4));
}

TEST(KeepingApart, BuysNoNodeThatTheSchedulerWouldLeaveEmpty) {
  Slow scene(PodPlacement::kScheduler);
  scene.bring_up(pool_yaml() + workload_yaml({"web", 3, "cpu: 100m"}));
  scene.run_for(2min);
  EXPECT_THAT(scene.pods_by(label::kHostname), SizeIs(scene.claims_made));
}

TEST_P(EitherPlacement, ConsolidationEndsNoJobAndNoPodWithoutAnOwnerUnlessItMay) {
  for (const std::string& work :
       {workload_yaml({.name = "work", .kind = "Job"}), pod_yaml("work", "cpu: 1")}) {
    for (const bool may : {false, true}) {
      Scene scene;
      scene.settings.placement = GetParam();
      scene.settings.policy.evict_jobs = scene.settings.policy.evict_ownerless_pods = may;
      scene.apply(pool_yaml({.requirements = only_types("c8")}) + work);
      scene.begin();
      ASSERT_TRUE(scene.run_until_all_run());
      scene.apply(pool_yaml({.disruption = kConsolidates}));
      scene.run_for(10min);
      EXPECT_THAT(scene.evicted, SizeIs(may ? 1 : 0));
      if (!may) {
        EXPECT_THAT(scene.told("DisruptionBlocked"), Contains(HasSubstr("default/work")));
      }
    }
  }
}

std::shared_ptr<const Catalog> gpu_catalog() {
  const auto with_gpu = [](double price, const std::string& name, const std::string& mebibytes) {
    return TypeSketch{.price = price,
                      .labels = {{"karpenter.k8s.aws/instance-gpu-name", name},
                                 {"karpenter.k8s.aws/instance-gpu-memory", mebibytes},
                                 {"karpenter.k8s.aws/instance-gpu-count", "1"}},
                      .more = resources({{"nvidia.com/gpu", "1"}})};
  };
  ProblemBuilder builder;
  builder.instance_type("small", with_gpu(1, "t4", "16384"))
      .instance_type("large", with_gpu(3, "l40s", "45776"));
  return builder.build().pools.front().catalog;
}

TEST(Gpus, AreNotSwappedForSmallerOnesByAnyMove) {
  for (const std::string budget : {"1", "0"}) {
    Slow scene(PodPlacement::kBind, gpu_catalog());
    scene.cloud.behaviour.shortages = {{{std::string(label::kInstanceType), "small"}}};
    scene.bring_up(pool_yaml({.disruption = concat(kConsolidates, ", budgets: [{nodes: '", budget, "'}]"),
                              .node_spec = "expireAfter: 1h"}) +
                   workload_yaml({.requests = "nvidia.com/gpu: 1"}));
    scene.cloud.behaviour.shortages.clear();
    scene.run_for(70min);
    EXPECT_THAT(scene.evicted, SizeIs(1));
    EXPECT_EQ(scene.pods_by(label::kInstanceType), (Counts{{"large", 1}})) << "budget " << budget;
  }
}

TEST(ResourceClaims, KeepTheirPodOnANodeThatHasExpired) {
  Scene scene;
  scene.apply(pool_yaml({.disruption = kConsolidates, .node_spec = "expireAfter: 20m"}) + workload_yaml({}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  scene.apply(
      concat("{kind: Pod, metadata: {name: model, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, "
             "name: model}]}, "
             "spec: {nodeName: ",
             scene.first_node()->meta.name,
             ", resourceClaims: [{name: gpu, resourceClaimName: gpu}], containers: [{name: main}]}, status: "
             "{phase: Running}}"));
  scene.run_for(1h);
  EXPECT_THAT(scene.evicted, Not(Contains("model")));
  EXPECT_THAT(scene.told("DrainWaiting"), Contains(HasSubstr("default/model has a resource claim")));
}

TEST(ExtendedResources, ThatADeviceClassServesDoNotKeepANodeStarting) {
  Scene scene(1, gpu_catalog());
  scene.state().nodes.on_change([&](const NodeRecord* before, const NodeRecord* after) {
    if (before != nullptr) return;
    scene.clock.after({}, [&, name = after->meta.name] {
      NodeRecord silent = *scene.state().nodes.find(name);
      silent.allocatable.erase("nvidia.com/gpu");
      scene.server.write(std::move(silent));
    });
  });
  scene.apply(pool_yaml({.disruption = kConsolidates}) + workload_yaml({.requests = "nvidia.com/gpu: 1"}));
  scene.begin();
  scene.run_for(2min);
  PodRecord pod = **scene.state().pods.all().begin();
  pod.node = scene.first_node()->meta.name;
  pod.phase = PodPhase::kRunning;
  scene.server.write(pod);
  scene.run_for(1min);
  scene.workloads.scale("default/web", 0);
  scene.run_for(3min);
  EXPECT_THAT(scene.cloud.instances(), IsEmpty());
}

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
