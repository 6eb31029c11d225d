// A lone replica's successor starts before the replica is evicted.

#include <gmock/gmock.h>

#include <algorithm>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/scene.hpp"
#include "property/seeds.hpp"

namespace nodesmith::testing {
namespace {

using controller::PodPlacement;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string kWantsSurge = "nodesmith.io/surge: 'true'";

// One replica that takes a minute to start, on a node that is about to drift.
struct LoneReplica : Scene {
  explicit LoneReplica(const WorkloadSketch& sketch = {.annotations = kWantsSurge}, std::uint64_t seed = 1)
      : Scene(seed) {
    workloads.hashes_templates = true;
    timings.pod_start = {1min, 1min};
    apply(pool_yaml({.disruption = "consolidateAfter: 0s"}) + kDiskClass + workload_yaml(sketch));
  }

  void drift() {
    begin();
    ASSERT_TRUE(run_until([this] { return serving() == 1; }));
    old_pod = (*state().pods.all().begin())->meta.key();
    old_node = first_node()->meta.name;
    state().pods.on_change([this](const PodRecord*, const PodRecord*) {
      fewest = std::min(fewest, serving());
      most = std::max(most, serving());
    });
    apply(pool_yaml({.disruption = "consolidateAfter: 0s", .node_metadata = "labels: {edition: second}"}));
  }

  [[nodiscard]] int serving() const {
    return static_cast<int>(std::ranges::count_if(
        state().pods.all(), [](const PodPtr& pod) { return pod->eviction.ready && !pod->meta.deleted; }));
  }
  [[nodiscard]] bool is_released() const {
    const PodPtr pod = state().pods.find(old_pod);
    return pod && pod->spec->owner_kind.empty();
  }
  [[nodiscard]] bool has_just_one_owned_pod() const {
    if (state().pods.size() != 1) return false;
    const PodRecord& pod = **state().pods.all().begin();
    return pod.spec->owner_kind == "ReplicaSet" && !pod.meta.annotations.contains(annotation::kReleased);
  }
  [[nodiscard]] bool has_moved() const { return has_just_one_owned_pod() && !state().nodes.find(old_node); }

  std::string old_pod;
  std::string old_node;
  int fewest = 1;
  int most = 1;
};

class Surge : public ::testing::TestWithParam<PodPlacement> {};

TEST_P(Surge, KeepsALoneReplicaServing) {
  LoneReplica scene;
  scene.settings.placement = GetParam();
  scene.drift();
  EXPECT_TRUE(scene.run_until([&] { return scene.has_moved(); }));
  EXPECT_EQ(scene.fewest, 1);
  EXPECT_EQ(scene.claims_made, 2);
}

TEST_P(Surge, LeavesNoStrayPodAndNoGapWhateverFails) {
  for (const auto seed : seeds("NODESMITH_FAULT_RUNS", 100)) {
    LoneReplica scene({.annotations = kWantsSurge}, seed);
    scene.settings.placement = GetParam();
    scene.drift();
    scene.faults = {.failed_write = 0.2,
                    .lost_reply = 0.2,
                    .write_delay = {1ms, 600ms},
                    .watch_delay = {1ms, 1500ms},
                    .broken_watch = 0.01};
    for (int restart = 0; restart < 8; ++restart) {
      scene.run_for(scene.random.within({1s, 50s}));
      scene.random.happens(0.3) ? scene.stop() : scene.crash();
      scene.run_for(scene.random.within({2s, 20s}));
      scene.begin();
    }
    scene.faults = {};
    EXPECT_TRUE(scene.run_until([&] { return scene.has_moved(); }, 1h)) << "seed " << seed;
    EXPECT_EQ(scene.fewest, 1) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(, Surge, ::testing::Values(PodPlacement::kBind, PodPlacement::kScheduler),
                         [](const auto& test) {
                           return test.param == PodPlacement::kBind ? "Bind" : "Scheduler";
                         });

TEST(Surges, AreOffUntilTheFlagOrAnAnnotationTurnsThemOn) {
  const auto fewest = [](bool flag, const std::string& annotations) {
    LoneReplica scene({.annotations = annotations});
    scene.settings.surge = flag;
    scene.drift();
    EXPECT_TRUE(scene.run_until([&] { return scene.has_moved(); }));
    return scene.fewest;
  };
  EXPECT_EQ(fewest(false, ""), 0);
  EXPECT_EQ(fewest(true, ""), 1);
  EXPECT_EQ(fewest(true, "nodesmith.io/surge: 'false'"), 0);
}

TEST(Surges, NeverRunTwoOfWhatForbidsIt) {
  const auto claim = [](const std::string& mode) {
    return concat(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [", mode,
        "], storageClassName: disk, resources: {requests: {storage: 1Gi}}}}");
  };
  const std::string mounts = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  const std::vector<std::pair<WorkloadSketch, std::string>> cases{
      {{.outer_spec = "strategy: {type: Recreate}"}, "strategy"},
      {{.outer_spec = "strategy: {rollingUpdate: {maxSurge: 0}}"}, "strategy"},
      {{.outer_spec = "strategy: {rollingUpdate: {maxSurge: 0%}}"}, "strategy"},
      {{.spec = host_port(80)}, "host port"},
      {{.spec = spread_over(kZoneLabel)}, "spread"},
      {{.spec = "volumes: [{name: data, awsElasticBlockStore: {volumeID: vol-1}}]"}, "volume"},
      {{.spec = mounts}, "volume"}};
  for (auto [sketch, cause] : cases) {
    sketch.annotations = kWantsSurge;
    LoneReplica scene(sketch);
    scene.apply(claim("ReadWriteOnce"));
    scene.drift();
    EXPECT_TRUE(scene.run_until([&] { return scene.has_moved(); })) << cause;
    EXPECT_EQ(scene.most, 1) << cause;
    EXPECT_THAT(scene.told("SurgeNotPossible"), Contains(HasSubstr(cause)));
  }
  LoneReplica shared({.spec = mounts, .annotations = kWantsSurge});
  shared.apply(claim("ReadWriteMany"));
  shared.drift();
  EXPECT_TRUE(shared.run_until([&] { return shared.has_moved(); }));
  EXPECT_EQ(shared.fewest, 1);
}

TEST(Surges, MeetABudgetThatAllowsNoPlainEviction) {
  LoneReplica scene;
  scene.apply(budget_yaml("web", "minAvailable: 1"));
  scene.drift();
  EXPECT_TRUE(scene.run_until([&] { return scene.has_moved(); }));
  EXPECT_EQ(scene.fewest, 1);
}

TEST(Surges, WaitWithOneReplacementWhileABudgetIsShortOfAnotherPod) {
  LoneReplica scene;
  std::string other = workload_yaml({.name = "other", .spec = "nodeSelector: {no: node}"});
  other.replace(other.find("app: other"), std::string_view("app: other").size(), "app: web");
  scene.apply(pool_yaml({.disruption = "consolidateAfter: 0s", .node_spec = "expireAfter: 2h"}) + other +
              budget_yaml("web", "maxUnavailable: 0"));
  scene.begin();
  ASSERT_TRUE(scene.run_until([&] { return scene.serving() == 1; }));
  scene.old_node = scene.first_node()->meta.name;
  scene.run_for(150min);
  EXPECT_THAT(scene.told("Surging"), IsEmpty());
  EXPECT_THAT(scene.told("DrainWaiting"), Contains(HasSubstr("PodDisruptionBudget")));
  EXPECT_EQ(scene.claims_made, 2);

  scene.workloads.scale("default/other", 0);
  EXPECT_TRUE(scene.run_until([&] { return !scene.told("Surging").empty(); }, 20s));
  EXPECT_TRUE(scene.run_until([&] { return scene.has_moved(); }));
  EXPECT_EQ(scene.claims_made, 2);
}

TEST(Surges, WaitForMinReadySeconds) {
  LoneReplica scene({.annotations = kWantsSurge, .outer_spec = "minReadySeconds: 120"});
  scene.drift();
  ASSERT_TRUE(scene.run_until([&] { return scene.serving() == 2; }));
  scene.run_for(110s);
  EXPECT_EQ(scene.serving(), 2);
  EXPECT_TRUE(scene.run_until([&] { return scene.has_moved(); }));
}

TEST(Surges, GiveThePodBackIfItsSuccessorNeverStarts) {
  LoneReplica scene;
  scene.drift();
  scene.timings.pod_start = {100h, 100h};
  ASSERT_TRUE(scene.run_until([&] { return scene.is_released(); }));
  EXPECT_TRUE(scene.run_until([&] { return !scene.is_released(); }, 13min));
  scene.run_for(3h);
  EXPECT_THAT(scene.evicted, IsEmpty());
  EXPECT_THAT(scene.told("DisruptionRolledBack"), Contains(HasSubstr("not Ready")));
}

TEST(Surges, AreUndoneByACleanStop) {
  LoneReplica scene;
  scene.drift();
  ASSERT_TRUE(scene.run_until([&] { return scene.is_released(); }));
  scene.stop();
  scene.run_for(2min);
  EXPECT_FALSE(scene.is_released());
  EXPECT_EQ(scene.state().pods.size(), 1);
  EXPECT_EQ(scene.fewest, 1);
}

TEST(Surges, EndWithTheirDeploymentEvenIfItWentWhileNoControllerRan) {
  LoneReplica scene;
  scene.drift();
  ASSERT_TRUE(scene.run_until([&] { return scene.is_released(); }));
  scene.crash();
  scene.workloads.remove("default/web");
  scene.server.remove({Kind::kDeployment, "default", "web"});
  scene.run_for(2min);
  ASSERT_TRUE(scene.is_released());
  scene.begin();
  EXPECT_TRUE(scene.run_until([&] { return scene.state().pods.size() == 0; }, 1min));
}

TEST(Surges, TakeNoNoticeOfACopiedMark) {
  const PodRecord copy{
      .meta = {.uid = "copy",
               .annotations = {{std::string(annotation::kReleased), "original/web/abc/Drifted"}}}};
  EXPECT_FALSE(copy.is_released());
}

}  // namespace
}  // namespace nodesmith::testing
