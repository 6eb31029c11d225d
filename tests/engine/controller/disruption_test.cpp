#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/scene.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

const std::string kFreely = "consolidateAfter: 0s, budgets: [{nodes: 100%}]";
const std::string kProtected = "karpenter.sh/do-not-disrupt: 'true'";

// Nodes of 4 CPUs, each of which runs one pod of 1 CPU, under a pool that allows no disruption yet.
class Thin : public Scene {
 public:
  explicit Thin(int nodes, const controller::Settings& chosen = {}) {
    settings = chosen;
    settings.solve = {.threads = 1};
    apply(pool_yaml());
    begin();
    for (int node = 0; node < nodes; ++node) {
      apply(workload_yaml({concat("app", node)}) + workload_yaml({concat("filler", node), 1, "cpu: 3"}));
      run_for(90s);
    }
    for (int node = 0; node < nodes; ++node) workloads.scale(concat("default/filler", node), 0);
    run_for(10s);
    state().nodes.on_change([this](auto*, auto*) { most_disrupted = std::max(most_disrupted, disrupted()); });
    state().pods.on_change([this](const PodRecord*, const PodRecord* after) {
      if (after != nullptr && after->node.empty()) waiting_since_.try_emplace(after->meta.uid, clock.now());
      if (after != nullptr && !after->node.empty() && waiting_since_.contains(after->meta.uid))
        longest_wait = std::max(longest_wait, clock.now() - waiting_since_.extract(after->meta.uid).mapped());
    });
  }

  int most_disrupted = 0;
  Duration longest_wait{};

  void allow(const std::string& disruption, const std::string& node_metadata = "") {
    apply(pool_yaml({.disruption = disruption, .node_metadata = node_metadata}));
  }

 private:
  [[nodiscard]] int disrupted() const {
    return static_cast<int>(std::ranges::count_if(state().nodes.all(), [&](const NodePtr& node) {
      const Host host = host_of(state(), node);
      return host.has_taint(taint_key::kDisrupted) && host.node_claim &&
             !host.node_claim->status.conditions.is_true(condition::kInstanceTerminating);
    }));
  }

  std::map<std::string, Time> waiting_since_;
};

TEST(Emptiness, RemovesANodeOnceItHasBeenEmptyForLongEnough) {
  Thin scene(1);
  scene.allow("consolidationPolicy: WhenEmpty, consolidateAfter: 5m");
  scene.run_for(20min);
  scene.workloads.scale("default/app0", 0);
  scene.run_for(290s);
  EXPECT_EQ(scene.nodes_tainted(taint_key::kDisrupted), 0);
  scene.run_for(2min);
  EXPECT_THAT(scene.cloud.instances(), IsEmpty());
}

TEST(Emptiness, SparesANodeThatGetsAPodBeforeTheDecisionIsCarriedOut) {
  Thin scene(1);
  scene.allow("consolidationPolicy: WhenEmpty, consolidateAfter: 0s");
  scene.run_for(1min);
  scene.workloads.scale("default/app0", 0);
  scene.run_for(12s);
  scene.workloads.scale("default/app0", 1);
  scene.run_for(5min);
  EXPECT_EQ(scene.most_disrupted, 0);
  EXPECT_THAT(scene.told("ConsolidationRejected"), SizeIs(2));  // On the claim and on the Node.
}

TEST(Consolidation, MovesPodsIntoSpareCapacityWithTheFewestEvictions) {
  Thin scene(4);
  ASSERT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c4", 4}}));
  scene.allow(kFreely);
  scene.run_for(5min);
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c4", 1}}));
  EXPECT_THAT(scene.evicted, SizeIs(3));
  EXPECT_EQ(scene.claims_made, 4);
  EXPECT_EQ(scene.nodes_tainted(taint_key::kHold), 0);
}

TEST(Consolidation, EvictsOnlyWhenTheReplacementIsReady) {
  for (const auto placement : {controller::PodPlacement::kBind, controller::PodPlacement::kScheduler}) {
    Thin scene(2, {.placement = placement});
    scene.allow(kFreely);
    scene.run_for(10min);
    EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 1}}));
    EXPECT_EQ(scene.running(), 2);
    EXPECT_LT(scene.longest_wait, 3s);
  }
}

TEST(Consolidation, EvictsNothingWhileItsWatchOfPodsIsBroken) {
  Thin scene(2);
  scene.allow("consolidateAfter: 0s");
  ASSERT_TRUE(scene.run_until([&] { return scene.nodes_tainted(taint_key::kDisrupted) > 0; }));
  scene.faults = {.broken_watch = 1, .outage = {1min, 1min}};
  scene.workloads.scale("default/app0", 2);
  scene.run_for(30ms);
  scene.faults = {};
  scene.run_for(55s);
  EXPECT_THAT(scene.evicted, IsEmpty());
  scene.run_for(30s);
  EXPECT_THAT(scene.evicted, Not(IsEmpty()));
}

TEST(Consolidation, MergesManyUnderABudgetOfOne) {
  Thin scene(2);
  scene.allow("consolidateAfter: 0s, budgets: [{nodes: '1'}]");
  scene.run_for(10min);
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 1}}));
  EXPECT_THAT(scene.evicted, SizeIs(2));
  EXPECT_EQ(scene.most_disrupted, 1);
}

TEST(Consolidation, WaitsForABudgetsScheduleToEnd) {
  Thin scene(1);
  scene.allow("consolidateAfter: 0s, budgets: [{nodes: '0', schedule: '0 0 * * mon', duration: 1h}]");
  scene.clock.run_until(Scene::kStart + 59min);
  EXPECT_THAT(scene.told("DisruptionBlocked"), Contains(HasSubstr("budget")));
  EXPECT_THAT(scene.evicted, IsEmpty());
  scene.run_for(6min);
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 1}}));
}

TEST(Consolidation, SaysWhichPodBudgetKeepsANodeAndGoesOnWhenItAllows) {
  Thin scene(1);
  scene.apply(budget_yaml("app0", "minAvailable: 1"));
  scene.allow(kFreely);
  scene.run_for(10min);
  EXPECT_THAT(scene.told("DisruptionBlocked"), Contains(HasSubstr("default/app0-guard")));
  EXPECT_EQ(scene.claims_made, 1);
  scene.apply(budget_yaml("app0", "minAvailable: 0"));
  scene.run_for(5min);
  EXPECT_THAT(scene.evicted, SizeIs(1));
}

TEST(Consolidation, SaysHowSmallTheSavingIs) {
  Thin scene(1, {.policy = {.min_saving_percent = 60}});
  scene.allow(kFreely);
  scene.run_for(5min);
  EXPECT_THAT(scene.told("Unconsolidatable"), Contains(HasSubstr("or 50%; the minimum is 60%")));
}

TEST(Consolidation, IsRolledBackWhenItsReplacementNeverComes) {
  Thin scene(1);
  scene.cloud.behaviour.never_registers = 1;
  scene.allow(kFreely);
  ASSERT_TRUE(scene.run_until([&] { return scene.nodes_tainted(taint_key::kDisrupted) == 1; }));
  EXPECT_TRUE(scene.run_until([&] { return scene.nodes_tainted(taint_key::kDisrupted) == 0; }, 11min));
  EXPECT_THAT(scene.evicted, IsEmpty());
  EXPECT_THAT(scene.logs, Contains("rolling back a disruption"));
}

TEST(Consolidation, IsRolledBackWhenAPodAsksNotToBeDisrupted) {
  Thin scene(1);
  scene.allow(kFreely);
  ASSERT_TRUE(scene.run_until([&] { return scene.nodes_tainted(taint_key::kDisrupted) == 1; }));
  PodRecord pod = **scene.state().pods.all().begin();
  pod.eviction.protected_until = Time::max();
  scene.server.write(pod);
  scene.run_for(10min);
  EXPECT_THAT(scene.evicted, IsEmpty());
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c4", 1}}));
  EXPECT_EQ(scene.nodes_tainted(taint_key::kDisrupted), 0);
}

TEST(Consolidation, IsRolledBackByARestart) {
  Thin scene(1);
  scene.allow(kFreely);
  ASSERT_TRUE(scene.run_until([&] { return scene.nodes_tainted(taint_key::kDisrupted) == 1; }));
  scene.begin();
  scene.run_for(2s);
  EXPECT_EQ(scene.nodes_tainted(taint_key::kDisrupted), 0);
}

TEST(Consolidation, IsOnlyLoggedInADryRun) {
  Thin scene(2);
  scene.settings.dry_run = true;
  scene.allow(kFreely);
  scene.run_for(1s);  // The claims turn Consolidatable, as they would under another controller.
  scene.begin();
  scene.writes = 0;
  scene.run_for(5min);
  EXPECT_THAT(scene.logs, Contains("would disrupt node(s)"));
  EXPECT_EQ(scene.writes, 0);
}

TEST(DriftedNodes, AreReplacedWithinTheBudget) {
  Thin scene(3);
  scene.allow("consolidateAfter: Never, budgets: [{nodes: '1', reasons: [Drifted]}]",
              "labels: {edition: second}");
  scene.run_for(15min);
  EXPECT_THAT(scene.nodes_by("edition"), SizeIs(1));
  EXPECT_TRUE(scene.nodes_by("edition").contains("second"));
  EXPECT_EQ(scene.running(), 3);
  EXPECT_EQ(scene.most_disrupted, 1);
  EXPECT_LT(scene.longest_wait, 3s);
}

TEST(DriftedNodes, GoPastAProtectedPodOnlyWithAGracePeriod) {
  for (const std::string grace : {"", "terminationGracePeriod: 5m"}) {
    Scene scene;
    scene.apply(pool_yaml({.node_spec = grace}) + workload_yaml({.annotations = kProtected}));
    scene.begin();
    scene.run_for(2min);
    scene.apply(pool_yaml({.node_spec = grace, .node_metadata = "labels: {edition: second}"}));
    scene.run_for(20min);
    EXPECT_EQ(scene.pods_by("edition"), (Counts{{grace.empty() ? "" : "second", 1}}));
    EXPECT_THAT(scene.evicted, IsEmpty());
  }
}

TEST(DriftedNodes, OfAStaticPoolAreReplacedOneForOne) {
  Scene scene;
  scene.settings.gates.static_capacity = true;
  scene.apply(pool_yaml({.spec = "replicas: 2"}) + workload_yaml({.replicas = 2}));
  scene.begin();
  scene.run_for(2min);
  scene.apply(pool_yaml({.spec = "replicas: 2", .node_metadata = "labels: {edition: second}"}));
  scene.run_for(15min);
  EXPECT_EQ(scene.nodes_by("edition"), (Counts{{"second", 2}}));
  EXPECT_EQ(scene.claims_made, 4);
  EXPECT_EQ(scene.running(), 2);
}

TEST(Consolidation, GivesUpAMoveThatKeepsTakingMoreNodesThanPlanned) {
  Scene scene;
  scene.settings.solve = {.threads = 1};
  scene.settings.policy.eviction_cost = 0s;
  scene.apply(pool_yaml({.disruption = kFreely}) + workload_yaml({"web", 0, "cpu: 2500m"}));
  // The catalog promises 8 CPUs, for three pods, but the nodes come with room for two.
  scene.state().nodes.on_change([&](const NodeRecord* before, const NodeRecord* after) {
    if (before != nullptr || after->allocatable.get(resource::kCpu) < 8000) return;
    scene.clock.after({}, [&, name = after->meta.name] {
      NodeRecord smaller = *scene.state().nodes.find(name);
      smaller.allocatable[resource::kCpu] = 6000;
      scene.server.write(std::move(smaller));
    });
  });
  scene.begin();
  for (int replicas = 1; replicas <= 3; ++replicas) {
    scene.workloads.scale("default/web", replicas);
    scene.run_for(70s);
  }
  scene.run_for(3h);
  const int claims = scene.claims_made;
  scene.run_for(12h);
  EXPECT_EQ(scene.claims_made, claims);
  EXPECT_EQ(scene.running(), 3);
  EXPECT_THAT(scene.told("Unconsolidatable"),
              Contains(HasSubstr("twice taken more nodes than were planned")));
}

TEST(Consolidation, LetsALittleIdleCapacityWaitButNotMuch) {
  const auto minutes_to_first_move = [](int other_nodes) {
    Scene scene;
    scene.settings.solve = {.threads = 1};
    scene.settings.policy.eviction_cost = 0s;
    scene.apply(pool_yaml({.disruption = kFreely}) + workload_yaml({"big", other_nodes, "cpu: 16"}) +
                workload_yaml({"web", 2, "cpu: 1", "nodeSelector: {topology.kubernetes.io/zone: b}"}) +
                workload_yaml({"db", 1, "cpu: 2", "nodeSelector: {topology.kubernetes.io/zone: b}"}));
    scene.begin();
    scene.run_for(5min);
    scene.workloads.scale("default/web", 0);
    const Time start = scene.clock.now();
    const double cost = scene.cost();
    EXPECT_TRUE(scene.run_until([&] { return scene.cost() != cost; }, 1h));
    return (scene.clock.now() - start) / 1min;
  };
  EXPECT_EQ(minutes_to_first_move(1), 0);
  EXPECT_EQ(minutes_to_first_move(30), 6);
}

}  // namespace
}  // namespace nodesmith::testing
