#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/scene.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

const std::string kNoDisruption = "consolidateAfter: Never, budgets: [{nodes: '0'}]";

// One pool, and its pods running.
class Started : public Scene {
 public:
  explicit Started(const std::string& manifests, const controller::FeatureGates& gates = {}) {
    settings.gates = gates;
    settings.solve.keep_apart = false;
    apply(manifests);
    begin();
    run_for(2min);
  }

  void remove_first_node() { server.remove(ObjectRef::to(Kind::kNode, first_node()->meta)); }
  [[nodiscard]] std::string pool_condition(std::string_view type) const {
    return shown(state().pools.find("default")->status.conditions, type);
  }
  [[nodiscard]] std::string claim_condition(std::string_view type) const {
    return shown(first_claim()->status.conditions, type);
  }
};

std::string hash_of(const std::string& pool_template) {
  Scene scene;
  scene.apply("{kind: NodePool, metadata: {name: p}, spec: {template: {" + pool_template + "}}}");
  const PoolSpec& spec = *scene.state().pools.find("p")->spec;
  return concat(spec.hash_version, ' ', spec.hash);
}

// The vectors are from Karpenter's hashing library, and the last three from real clusters.
TEST(PoolHash, EqualsKarpenters) {
  const std::string ref = "nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}";
  const std::string base = ref + ", expireAfter: 720h";
  const std::string eks =
      "nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass, name: default}, expireAfter: 336h, "
      "terminationGracePeriod: 24h";
  const std::vector<std::pair<std::string, std::string>> vectors{
      {"spec: {" + base + "}", "12745407319442031341"},
      {"spec: {" + ref + ", expireAfter: 43200m}", "12745407319442031341"},
      {"metadata: {}, spec: {" + base + "}", "12745407319442031341"},
      {"spec: {nodeClassRef: {name: default}, expireAfter: 720h}", "12745407319442031341"},
      {"spec: {" + ref + ", expireAfter: Never}", "7428780003907761376"},
      {"spec: {" + ref + ", expireAfter: 0s}", "13546070544088512816"},
      {"metadata: {labels: {}}, spec: {" + base + "}", "5327702334917744615"},
      {"spec: {" + base + ", taints: []}", "845502862369909111"},
      {"spec: {" + base + ", terminationGracePeriod: 0s}", "16848824146983765585"},
      {"metadata: {labels: {team: a, tier: ''}, annotations: {note: x}}, spec: {" + base +
           ", taints: [{key: a, value: b, effect: NoSchedule}, {key: c, effect: NoExecute}], "
           "startupTaints: [{key: s, effect: NoSchedule}], terminationGracePeriod: 1h}",
       "5171467543742232782"},
      {"metadata: {labels: {work_type: monitoring}}, spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: "
       "EC2NodeClass, name: monitoring}, "
       "expireAfter: 720h, taints: [{key: dedicated, value: monitoring, effect: NoSchedule}]}",
       "3585001658261092566"},
      {"spec: {" + eks + "}", "4012513481623584108"},
      {"spec: {" + eks + ", taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}",
       "4982684901400657622"}};
  for (const auto& [pool_template, hash] : vectors)
    EXPECT_EQ(hash_of(pool_template), "v3 " + hash) << pool_template;
}

TEST(PoolHash, IsNotCalledKarpentersWhereItCouldDiffer) {
  EXPECT_THAT(hash_of("spec: {taints: [{key: a, effect: NoExecute, timeAdded: '2026-01-01T00:00:00Z'}]}"),
              HasSubstr("nodesmith-v1 "));
}

TEST(NodeClaims, PassOnTheTemplateToTheirNodes) {
  const Started scene(pool_yaml({.node_spec = "taints: [{key: team, value: a, effect: NoSchedule}], "
                                              "startupTaints: [{key: boot, effect: NoSchedule}]",
                                 .node_metadata = "labels: {team: a}, annotations: {note: x}"}) +
                      workload_yaml({.spec = "tolerations: [{key: team, operator: Exists}]"}));
  const NodeRecord& node = *scene.first_node();
  EXPECT_EQ(scene.running(), 1);
  EXPECT_EQ(scene.claim_condition(condition::kReady), "True");
  EXPECT_EQ(scene.first_claim()->status.node_name, node.meta.name);
  EXPECT_THAT(node.taints, ElementsAre(NodeTaint{Taint{"team", "a"}}));
  EXPECT_EQ(node.meta.labels.get("team") + node.meta.annotations.get("note") +
                node.meta.labels.get(label::kInitialized),
            "axtrue");
  EXPECT_EQ(node.meta.labels.get("karpenter.kwok.sh/kwoknodeclass"), "default");
  EXPECT_THAT(node.meta.finalizers, ElementsAre(kTerminationFinalizer));
  EXPECT_EQ(node.meta.owners.at(0).uid, scene.first_claim()->meta.uid);
  EXPECT_EQ(scene.state().pools.find("default")->status.resources.get("cpu"), 2000);
  EXPECT_EQ(scene.pool_condition(condition::kRegistrationHealthy), "True");
}

TEST(NodeClaims, ThatAUserMakesLaunchToo) {
  const Started scene(
      "{kind: NodeClaim, metadata: {name: mine}, spec: {nodeClassRef: {name: default}, resources: {requests: "
      "{cpu: 5}}}}");
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c8", 1}}));
  EXPECT_THAT(scene.first_claim()->meta.finalizers, ElementsAre(kTerminationFinalizer));
}

TEST(NodeClaims, OfAnotherProviderAreLeftAlone) {
  const std::string ref = "nodeClassRef: {group: example.com, kind: OtherClass, name: default}";
  const Started scene("{kind: NodeClaim, metadata: {name: theirs}, spec: {" + ref +
                      "}}\n---\n{kind: NodePool, metadata: {name: p}, spec: {template: {spec: {" + ref +
                      ", requirements: []}}}}\n---\n" + workload_yaml({}));
  EXPECT_EQ(scene.writes, 0);
}

TEST(NodeClaims, ThatCannotLaunchSayWhyAndEndAfterFiveMinutes) {
  Scene scene;
  scene.cloud.behaviour.failed_call = 1;
  scene.apply(pool_yaml() + workload_yaml({}));
  scene.begin();
  scene.run_for(290s);
  EXPECT_EQ(shown(scene.first_claim()->status.conditions, condition::kLaunched), "Unknown/LaunchFailed");
  EXPECT_EQ(scene.claims_made, 1);
  scene.run_for(20s);
  EXPECT_EQ(scene.claims_made, 2);
  scene.run_for(5min);
  EXPECT_EQ(shown(scene.state().pools.find("default")->status.conditions, condition::kRegistrationHealthy),
            "False/LaunchFailed");
}

TEST(NodeClaims, Expire) {
  Started scene(pool_yaml({.node_spec = "expireAfter: 10m"}) + workload_yaml({}));
  const std::string first = scene.first_claim()->meta.name;
  scene.run_for(7min);
  EXPECT_FALSE(scene.first_claim()->meta.deleted);
  scene.run_for(4min);
  EXPECT_EQ(scene.state().node_claims.find(first), nullptr);
  EXPECT_EQ(scene.running(), 1);
}

TEST(NodeClaims, GoWithTheirPool) {
  Started scene(pool_yaml() + workload_yaml({}));
  scene.server.remove({Kind::kNodePool, "", "default"});
  scene.run_for(2min);
  EXPECT_EQ(scene.state().node_claims.size() + scene.state().nodes.size() + scene.cloud.instances().size(),
            0);
}

TEST(Pools, SayWhyTheyAreNotReady) {
  Started scene(pool_yaml({.node_metadata = "labels: {kubernetes.io/hostname: x}"}) + workload_yaml({}));
  EXPECT_EQ(scene.pool_condition(condition::kValidated), "False/NodePoolValidationFailed");
  EXPECT_EQ(scene.pool_condition(condition::kReady), "False/UnhealthyDependents");
  scene.server.remove({Kind::kNodeClass, "", "default"});
  scene.apply(pool_yaml());
  scene.run_for(1min);
  EXPECT_EQ(scene.pool_condition(condition::kNodeClassReady), "False/NodeClassNotFound");
  EXPECT_EQ(scene.claims_made, 0);
}

TEST(Drift, FollowsTheTemplateAndTheRequirements) {
  Started scene(pool_yaml({.disruption = kNoDisruption}) + workload_yaml({}));
  const auto drift_after = [&](PoolSketch sketch) {
    sketch.disruption = kNoDisruption;
    scene.apply(pool_yaml(sketch));
    scene.run_for(5s);
    return scene.claim_condition(condition::kDrifted);
  };
  EXPECT_EQ(drift_after({.requirements = "", .spec = "weight: 5"}), "absent");
  EXPECT_EQ(drift_after({.node_metadata = "labels: {team: a}"}), "True/NodePoolDrifted");
  EXPECT_EQ(drift_after({}), "absent");
  EXPECT_EQ(drift_after({.requirements = "{key: karpenter.sh/capacity-type, operator: In, values: [spot]}"}),
            "True/RequirementsDrifted");
}

TEST(Drift, IsNotCausedByAnotherVersionOfTheHash) {
  Started scene(pool_yaml({.disruption = kNoDisruption}) + workload_yaml({}));
  scene.crash();
  const auto age = [&](Kind kind, const Meta& before) {
    Meta meta = before;
    meta.annotations[annotation::kPoolHash] = kind == Kind::kNodePool ? "1" : "2";
    meta.annotations[annotation::kPoolHashVersion] = kind == Kind::kNodePool ? "v2" : "v1";
    scene.server.update_meta(kind, before, meta);
  };
  age(Kind::kNodePool, scene.state().pools.find("default")->meta);
  age(Kind::kNodeClaim, scene.first_claim()->meta);
  scene.begin();
  scene.run_for(1min);
  EXPECT_EQ(scene.claim_condition(condition::kDrifted), "absent");
  EXPECT_EQ(scene.first_claim()->meta.annotations.get(annotation::kPoolHash),
            scene.state().pools.find("default")->spec->hash);
}

TEST(Drift, IncludesATypeThatIsNoLongerListed) {
  Started scene(pool_yaml({.disruption = kNoDisruption}) + workload_yaml({}));
  Catalog fewer = *small_catalog();
  std::erase_if(fewer.types, [](const InstanceType& type) { return type.name == "c2"; });
  scene.cloud.set_catalogs(
      [catalog = std::make_shared<const Catalog>(fewer)](const std::string&) { return catalog; });
  scene.run_for(30min);
  EXPECT_EQ(scene.claim_condition(condition::kDrifted), "absent");
  scene.run_for(30min);
  EXPECT_EQ(scene.claim_condition(condition::kDrifted), "True/InstanceTypeNotFound");
}

TEST(Termination, DrainsWithinAPodBudgetAndThePodsRunAgain) {
  Started scene(pool_yaml() + workload_yaml({.replicas = 4}) + budget_yaml("web", "maxUnavailable: 1"));
  ASSERT_THAT(scene.cloud.instances(), SizeIs(1));
  int fewest = 4;
  scene.state().pods.on_change([&](auto*, auto*) { fewest = std::min(fewest, scene.running()); });
  scene.remove_first_node();
  scene.run_for(5min);
  EXPECT_EQ(fewest, 3);
  EXPECT_EQ(scene.running(), 4);
  EXPECT_EQ(scene.claims_made, 2);
  EXPECT_THAT(scene.cloud.instances(), SizeIs(1));
}

TEST(Termination, EvictsCriticalPodsAndDaemonsLast) {
  Started scene(
      pool_yaml() +
      workload_yaml(
          {.name = "dns", .requests = "cpu: 100m", .spec = "priorityClassName: system-cluster-critical"}) +
      workload_yaml({.name = "logs", .requests = "cpu: 100m", .kind = "DaemonSet"}) + workload_yaml({}));
  std::vector<std::string> order;
  scene.server.on_eviction = [&](const PodRecord& pod) { order.push_back(pod.spec->owner_name); };
  scene.remove_first_node();
  scene.run_for(30s);
  EXPECT_THAT(order, ElementsAre("web", "logs", "dns"));
}

TEST(Termination, WaitsForAProtectedPodUntilTheGracePeriodEnds) {
  const std::string pods = workload_yaml({.annotations = "karpenter.sh/do-not-disrupt: 'true'"});
  Started endless(pool_yaml() + pods);
  endless.remove_first_node();
  endless.run_for(1h);
  EXPECT_EQ(endless.claim_condition(condition::kDrained), "Unknown/Draining");
  EXPECT_EQ(endless.claims_made, 1);

  Started bounded(pool_yaml({.node_spec = "terminationGracePeriod: 5m"}) + pods);
  const std::string node = bounded.first_node()->meta.name;
  bounded.remove_first_node();
  bounded.run_for(4min);
  EXPECT_THAT(bounded.state().pods_on(node), SizeIs(1));
  bounded.run_for(3min);
  EXPECT_EQ(bounded.state().nodes.find(node), nullptr);
  EXPECT_THAT(bounded.evicted, IsEmpty());
  EXPECT_EQ(bounded.running(), 1);
}

TEST(Termination, WaitsForVolumesToDetach) {
  Started scene(pool_yaml() + workload_yaml({}));
  const std::string node = scene.first_node()->meta.name;
  scene.apply("{kind: VolumeAttachment, metadata: {name: disk}, spec: {nodeName: " + node +
              ", source: {persistentVolumeName: pv}}}");
  scene.remove_first_node();
  scene.run_for(5min);
  EXPECT_THAT(scene.told("AwaitingVolumeDetachment"), Contains(HasSubstr("disk")));
  EXPECT_THAT(scene.cloud.instances(), SizeIs(2));
  scene.server.remove({Kind::kVolumeAttachment, "", "disk"});
  scene.run_for(1min);
  EXPECT_EQ(scene.state().nodes.find(node), nullptr);
}

TEST(Garbage, AClaimWhoseMachineHasVanishedGoes) {
  Started scene(pool_yaml() + workload_yaml({}) + budget_yaml("web", "maxUnavailable: 0"));
  const NodeClaimPtr claim = scene.first_claim();
  scene.cloud.interrupt(claim->status.provider_id, 0s);
  scene.run_for(5min);
  EXPECT_EQ(scene.state().node_claims.find(claim->meta.name), nullptr);
  EXPECT_EQ(scene.running(), 1);
}

TEST(Garbage, AMachineWhoseClaimWasForcedAwayGoes) {
  Scene scene;
  scene.apply(pool_yaml() + workload_yaml({}));
  scene.begin();
  scene.run_for(5s);
  NodeClaimRecord claim = *scene.first_claim();
  claim.meta.finalizers.clear();
  claim.meta.deleted = scene.clock.now();
  scene.server.write(claim);
  scene.run_for(5min);
  EXPECT_FALSE(scene.cloud.instances().contains(claim.status.provider_id));
  EXPECT_EQ(scene.state().nodes.size(), 1);
}

TEST(Garbage, WithoutPollingAClusterAtRestHasNothingToDo) {
  Scene scene;
  scene.settings.polls_machines = scene.settings.reports = false;
  scene.apply(pool_yaml({.node_spec = "expireAfter: Never"}) + workload_yaml({}));
  scene.begin();
  scene.run_for(2h);
  int tasks = 0;
  for (const Time end = scene.clock.now() + 1000h; scene.clock.run_next_before(end);) ++tasks;
  EXPECT_EQ(tasks, 0);

  NodeClaimRecord claim = *scene.first_claim();
  claim.meta.finalizers.clear();
  claim.meta.deleted = scene.clock.now();
  scene.server.write(claim);
  scene.run_for(5min);
  EXPECT_FALSE(scene.cloud.instances().contains(claim.status.provider_id));
}

TEST(Repair, ReplacesASilentNodeUnlessManyAreSilent) {
  for (const int silent : {1, 3}) {
    Started scene(pool_yaml() + workload_yaml({.replicas = 5, .spec = one_per_node()}),
                  {.node_repair = true});
    for (int machine = 1; machine <= silent; ++machine) scene.kubelets.silence(concat("machine-", machine));
    scene.run_for(9min);
    EXPECT_NE(scene.state().nodes.find("machine-1"), nullptr);
    scene.run_for(5min);
    EXPECT_EQ(scene.state().nodes.find("machine-1") == nullptr, silent == 1);
    EXPECT_EQ(scene.told("NodeRepairBlocked").empty(), silent == 1);
  }
}

TEST(StaticPools, FollowTheirReplicasAndShedIdleNodesFirst) {
  Started scene(pool_yaml({.spec = "replicas: 3"}), {.static_capacity = true});
  EXPECT_EQ(scene.nodes_by(label::kInstanceType), (Counts{{"c2", 3}}));
  scene.apply(workload_yaml({}) + workload_yaml({"huge", 1, "cpu: 8"}));
  scene.run_for(1min);
  scene.apply(pool_yaml({.spec = "replicas: 1"}));
  scene.run_for(2min);
  EXPECT_EQ(scene.claims_made, 3);
  EXPECT_THAT(scene.cloud.instances(), SizeIs(1));
  EXPECT_THAT(scene.evicted, IsEmpty());
}

TEST(WorkQueue, SlowsDownAReconcilerWhoseWritesNeverStick) {
  simulation::VirtualClock clock(Scene::kStart);
  int runs = 0;
  WorkQueue queue(clock, [&](const std::string& key) {
    ++runs;
    clock.after(1ms, [done = queue.then(key)] { done(std::nullopt); });
  });
  queue.add("key");
  clock.run_until(Scene::kStart + 1min);
  EXPECT_LT(runs, 40);
}

TEST(StaticPools, NeedTheirGate) { EXPECT_EQ(Started(pool_yaml({.spec = "replicas: 3"})).claims_made, 0); }

}  // namespace
}  // namespace nodesmith::testing
