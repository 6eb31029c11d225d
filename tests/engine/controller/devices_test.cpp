#include <gmock/gmock.h>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/slow_scene.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

using controller::PodPlacement;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

class DeviceScene : public Scene {
 public:
  explicit DeviceScene(const std::string& disruption = kConsolidates) : Scene(1, catalog_with_cards()) {
    cloud.behaviour.runs_drivers = true;
    settings.policy.eviction_cost = 0s;
    settings.solve.keep_apart = false;
    pool_.disruption = disruption;
    apply(pool_yaml(pool_) + kCardClaims);
  }

  void drift() {
    pool_.node_metadata = kSecondEdition;
    apply(pool_yaml(pool_));
  }

 private:
  PoolSketch pool_;
};

const WorkloadSketch kGang{
    .replicas = 3, .spec = claiming("four"), .annotations = "scheduling.k8s.io/group-name: g"};

TEST(ResourceClaims, GetANodeThatIsInitializedOnceItsDriverHasPublished) {
  DeviceScene scene;
  scene.cloud.behaviour.drivers = {3min, 3min};
  scene.apply(workload_yaml({.spec = claiming("two")}));
  scene.begin();
  scene.run_for(3min);
  EXPECT_EQ(scene.first_claim()->meta.annotations.get(annotation::kRequestedDrivers), "gpu.example.com");
  EXPECT_EQ(shown(scene.first_claim()->status.conditions, condition::kInitialized),
            "Unknown/DRADriverPoolsNotPublished");

  ASSERT_TRUE(scene.run_until_all_run());
  scene.run_for(5s);
  EXPECT_EQ(shown(scene.first_claim()->status.conditions, condition::kInitialized), "True");
  EXPECT_EQ(scene.pods_by(label::kInstanceType), (Counts{{"g2", 1}}));
  EXPECT_EQ(scene.claims_made, 1);
}

TEST(ResourceClaims, GetNoNodeUntilTheClusterHasTheirClass) {
  DeviceScene scene;
  scene.server.remove({Kind::kDeviceClass, "", "gpu.example.com"});
  scene.apply(workload_yaml({.spec = claiming("one")}));
  scene.begin();
  scene.run_for(10min);
  EXPECT_EQ(scene.claims_made, 0);
  EXPECT_THAT(scene.told("FailedScheduling"),
              Contains(HasSubstr("DeviceClass gpu.example.com, which does not exist")));

  scene.apply(kCardClaims);
  EXPECT_TRUE(scene.run_until_all_run());
}

TEST(ResourceClaims, GetNoNodeIfTheyAreToBeIgnored) {
  DeviceScene scene;
  scene.settings.ignores_resource_claims = true;
  scene.apply(workload_yaml({.spec = claiming("one")}) + workload_yaml({.name = "plain"}));
  scene.begin();
  scene.run_for(10min);
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 1}}));
  EXPECT_THAT(scene.told("FailedScheduling"), Contains(HasSubstr("--ignore-dra-requests")));
}

TEST(ResourceClaims, WhoseDriverNeverPublishesGetFewNodesAndNoneForLong) {
  DeviceScene scene;
  scene.cloud.behaviour.runs_drivers = false;
  scene.apply(workload_yaml({.spec = claiming("one")}));
  scene.begin();
  scene.run_for(2h);
  EXPECT_LE(scene.state().nodes.size(), 1);
  EXPECT_LE(scene.claims_made, 8);
  EXPECT_THAT(scene.told("FailedToStart"), Contains(HasSubstr("no ResourceSlices yet of gpu.example.com")));
}

TEST(ResourceClaims, MoveToASmallerNodeAndThenLeaveNone) {
  DeviceScene scene;
  scene.apply(workload_yaml({.replicas = 4, .spec = claiming("one")}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"g4", 1}}));

  scene.apply(workload_yaml({.replicas = 1, .spec = claiming("one")}));
  scene.run_for(1h);
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"g1", 1}}));
  EXPECT_EQ(scene.ready(), 1);

  scene.apply(workload_yaml({.replicas = 0, .spec = claiming("one")}));
  scene.run_for(30min);
  EXPECT_EQ(scene.state().nodes.size(), 0);
}

TEST(ResourceClaims, ThatPodsShareKeepTheirNodeThoughItHasDrifted) {
  DeviceScene scene;
  scene.apply(
      workload_yaml({.replicas = 2, .spec = "resourceClaims: [{name: gpu, resourceClaimName: shared}]"}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"g1", 1}}));
  scene.drift();
  scene.run_for(1h);
  EXPECT_THAT(scene.evicted, IsEmpty());
  EXPECT_THAT(scene.told("DisruptionBlocked"), Contains(HasSubstr("shares ResourceClaim shared")));
}

TEST(ResourceClaims, ThatOnePodNamesMoveWithIt) {
  DeviceScene scene;
  scene.apply(workload_yaml({.spec = "resourceClaims: [{name: gpu, resourceClaimName: shared}]"}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  scene.drift();
  scene.run_for(1h);
  EXPECT_EQ(scene.pods_by("edition"), (Counts{{"second", 1}}));
}

TEST(ServedResources, GetANodeThatGoesOnceItIsEmpty) {
  DeviceScene scene;
  scene.apply(
      "{kind: DeviceClass, metadata: {name: served}, spec: {extendedResourceName: example.com/gpu}}\n---\n" +
      workload_yaml({.requests = "example.com/gpu: 2"}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"g2", 1}}));
  EXPECT_EQ(scene.claims_made, 1);

  scene.apply(workload_yaml({.replicas = 0, .requests = "example.com/gpu: 2"}));
  scene.run_for(30min);
  EXPECT_EQ(scene.state().nodes.size(), 0);
}

TEST(Gangs, GetNoNodeUnlessAllCan) {
  DeviceScene scene;
  scene.apply(pool_yaml({.spec = "limits: {nodes: 2}"}) + workload_yaml(kGang));
  scene.begin();
  scene.run_for(10min);
  EXPECT_EQ(scene.claims_made, 0);

  scene.apply(pool_yaml({.spec = "limits: {nodes: 3}"}));
  ASSERT_TRUE(scene.run_until_all_run());
  EXPECT_THAT(scene.pods_by(label::kZone), SizeIs(1));
}

TEST(Gangs, AreEvictedAtOneMoment) {
  DeviceScene scene("consolidateAfter: 0s, budgets: [{nodes: '3'}]");
  scene.apply(workload_yaml(kGang));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
  scene.drift();
  ASSERT_TRUE(scene.run_until([&] { return !scene.evicted.empty(); }));
  scene.run_for(1s);
  EXPECT_THAT(scene.evicted, SizeIs(3));

  scene.run_for(30min);
  EXPECT_EQ(scene.pods_by("edition"), (Counts{{"second", 3}}));
  EXPECT_THAT(scene.pods_by(label::kZone), SizeIs(1));
}

TEST(Gangs, StayIfABudgetLetsOnlySomeOfThemGo) {
  for (const bool by_pods : {false, true}) {
    DeviceScene scene(concat("consolidateAfter: 0s, budgets: [{nodes: '", by_pods ? 3 : 2, "'}]"));
    scene.apply(workload_yaml(kGang) + (by_pods ? budget_yaml("web", "maxUnavailable: 2") : ""));
    scene.begin();
    ASSERT_TRUE(scene.run_until_all_run());
    scene.drift();
    scene.run_for(1h);
    EXPECT_THAT(scene.evicted, IsEmpty());
    EXPECT_EQ(scene.claims_made, 3);
    EXPECT_THAT(scene.told("DisruptionBlocked"),
                Contains(AllOf(HasSubstr("PodGroup g"), HasSubstr("3 nodes"))));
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

}  // namespace
}  // namespace nodesmith::testing
