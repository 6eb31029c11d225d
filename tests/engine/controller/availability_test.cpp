// Workloads keep serving, and work is not lost, while their nodes are replaced.

#include "controller/slow_scene.hpp"

namespace nodesmith::testing {
namespace {

using controller::PodPlacement;
using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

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

}  // namespace
}  // namespace nodesmith::testing
