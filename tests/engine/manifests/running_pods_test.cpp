#include "reading.hpp"

namespace nodesmith::reading {
namespace {

using testing::SizeIs;

std::string controlled_by(std::string_view kind, std::string_view name = "o", std::string_view more = "") {
  return concat("ownerReferences: [{kind: ", kind, ", name: ", name, more, "}]");
}

std::string pool_node(std::string_view name, std::string_view pool, int cpus = 4) {
  return object("Node",
                concat("name: ", name, ", labels: {karpenter.sh/nodepool: ", pool,
                       ", karpenter.sh/initialized: 'true'}"),
                concat("status: {allocatable: {pods: 9, cpu: ", cpus, "}}"));
}

TEST(PodTraits, AJobsPodAndOneThatIsNotRestartedRunToCompletion) {
  EXPECT_FALSE(shape_of(pod("name: p", "restartPolicy: Always")).runs_to_completion);
  EXPECT_TRUE(shape_of(pod("name: p", "restartPolicy: Never")).runs_to_completion);
  EXPECT_TRUE(shape_of(pod("name: p", "restartPolicy: OnFailure")).runs_to_completion);
  EXPECT_TRUE(shape_of(pod("name: p, " + controlled_by("Job"))).runs_to_completion);
  EXPECT_TRUE(shape_of(workload("Job", "j", "parallelism: 1"), "j-0").runs_to_completion);
}

TEST(PodTraits, ThePodOrItsPriorityClassMayForbidPreemption) {
  const std::string polite = "value: 5, preemptionPolicy: Never";
  EXPECT_TRUE(shape_of(pod("name: p") + object("PriorityClass", "name: c", polite)).may_preempt);
  EXPECT_FALSE(shape_of(pod("name: p", "preemptionPolicy: Never")).may_preempt);
  EXPECT_FALSE(shape_of(pod("name: p", "priorityClassName: c") + object("PriorityClass", "name: c", polite))
                   .may_preempt);
  EXPECT_FALSE(shape_of(pod("name: p") + object("PriorityClass", "name: c", polite + ", globalDefault: true"))
                   .may_preempt);
}

TEST(PodTraits, AWorkloadRefOrASchedulingGroupMakesAGang) {
  EXPECT_FALSE(shape_of(pod("name: p")).in_scheduling_group);
  EXPECT_TRUE(shape_of(pod("name: p", "workloadRef: {name: w, podGroup: g}")).in_scheduling_group);
  EXPECT_TRUE(shape_of(pod("name: p", "schedulingGroup: {podGroupName: g}")).in_scheduling_group);
}

TEST(PodTraits, ARunningPodStillClaimsItsDevices) {
  EXPECT_TRUE(shape_of(node("name: n") + pod("name: p", "nodeName: n, resourceClaims: [{name: gpu}]"))
                  .has_unplanned_claims);
}

TEST(PodTraits, EitherAnnotationSaysThatAPodMayBeEvicted) {
  const std::vector<std::pair<std::string, bool>> cases{
      {"", false},
      {"cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'", true},
      {"cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'", false},
      {"karpenter.sh/do-not-disrupt: 'false'", true},
      {"karpenter.sh/do-not-disrupt: 'true'", false},
  };
  for (const auto& [annotation, safe] : cases) {
    EXPECT_EQ(read(pod("name: p, annotations: {" + annotation + "}")).problem.terms_of(0).safe_to_evict, safe)
        << annotation;
  }
}

TEST(PodTraits, APodIsOwnerlessUnlessAControllerWouldMakeItAgain) {
  const std::vector<std::pair<std::string, bool>> cases{
      {"labels: {}", true},
      {controlled_by("ConfigMap"), true},
      {controlled_by("ReplicaSet", "o", ", controller: false"), true},
      {controlled_by("ReplicaSet"), false},
      {controlled_by("Cluster", "o", ", controller: true"), false},
      {"labels: {app: web}", false},
      {"labels: {app: web}, uid: a-copy-made-for-debugging", true},
  };
  for (const auto& [metadata, ownerless] : cases) {
    const Problem problem =
        read(pod("name: p, " + metadata) + workload("Deployment", "web", "replicas: 1")).problem;
    EXPECT_EQ(problem.terms_of(0).ownerless, ownerless) << metadata;
  }
}

TEST(ResizedPods, TheSuccessorAsksForWhatTheTemplateDoes) {
  const auto successor = [](std::string_view cpus, std::string_view metadata = "") {
    return shape_of(node("name: n") + pod(concat("name: p, labels: {app: web}, ", metadata), "nodeName: n") +
                    workload("Deployment", "web", "replicas: 1",
                             concat("containers: [{name: c, resources: {requests: {cpu: ", cpus, "}}}]")))
        .successor_requests;
  };
  EXPECT_THAT(successor("6"), ElementsAre(Pair("cpu", 6000), Pair("pods", 1)));
  EXPECT_THAT(successor("1"), IsEmpty());
  EXPECT_THAT(successor("100m"), IsEmpty());
  EXPECT_THAT(successor("6", "annotations: {vpaUpdates: changed}"), IsEmpty());
}

TEST(NominatedPods, OneHoldsItsNodeWhileItsVictimEnds) {
  const std::string nominated = pool_node("n", "a", 1) + pod("name: p", "", "status: {nominatedNodeName: n}");
  const Problem problem =
      read(nominated + pod("name: victim, deletionTimestamp: now", "nodeName: n")).problem;
  EXPECT_EQ(problem.pods[0].node, 0);
  EXPECT_TRUE(problem.terms_of(0).nominated);
  EXPECT_THAT(pending_of(nominated + pod("name: stays", "nodeName: n")), ElementsAre("p"));
  EXPECT_THAT(pending_of(pod("name: p", "", "status: {nominatedNodeName: gone}")), ElementsAre("p"));
}

TEST(StaticPods, OneOnEveryNodeOfAPoolIsADaemonOfThatPool) {
  const auto mirror = [](std::string_view name, std::string_view host) {
    return pod(concat("name: ", name, '-', host, ", ", controlled_by("Node", host)),
               concat("nodeName: ", host));
  };
  const Problem problem = read(pool_node("m", "a") + pool_node("n", "a") + pool_node("o", "b") +
                               mirror("proxy", "m") + mirror("proxy", "n") + mirror("rare", "m"))
                              .problem;
  ASSERT_THAT(problem.daemons, SizeIs(1));
  EXPECT_EQ(problem.daemons[0].shape.requests.get("cpu"), 1000);
  EXPECT_TRUE(problem.daemons[0].runs_on(problem.nodes[0].labels, {}));
  EXPECT_FALSE(problem.daemons[0].runs_on(problem.nodes[2].labels, {}));
  EXPECT_EQ(std::ranges::count(problem.pods, true, &Pod::daemon), 2);
}

TEST(DaemonPods, ANodeKnowsOfOneThatWaitsForIt) {
  const Problem problem =
      read(
          node("name: m") + node("name: n") +
          pod("name: p, " + controlled_by("DaemonSet", "logs"),
              "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
              "[{matchFields: [{key: metadata.name, operator: In, values: [n]}]}]}}}"))
          .problem;
  EXPECT_THAT(problem.nodes[0].pending_daemons, IsEmpty());
  EXPECT_THAT(problem.nodes[1].pending_daemons, ElementsAre("default/logs"));
}

TEST(DaemonPods, TheVpcCniMayTurnOnCustomNetworking) {
  const auto is_custom = [](std::string_view prefixes) {
    return read(workload("DaemonSet", "aws-node", "minReadySeconds: 0",
                         concat("containers: [{name: c, env: [{name: AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG, "
                                "value: 'true'}, "
                                "{name: ENABLE_PREFIX_DELEGATION, value: '",
                                prefixes, "'}]}]")))
        .custom_networking;
  };
  EXPECT_TRUE(is_custom("false"));
  EXPECT_FALSE(is_custom("true"));
}

TEST(Provisioners, OneIsRefusedUnlessThereIsANodePoolToPlanWith) {
  const std::string provisioner =
      object("Provisioner", "name: old", "apiVersion: karpenter.sh/v1alpha5, spec: {}");
  EXPECT_THAT(error_of(provisioner),
              AllOf(HasSubstr("in.yaml"), HasSubstr("Provisioner old"), HasSubstr("NodePool")));
  EXPECT_THAT(notices_of(provisioner + object("NodePool", "name: new", "spec: {template: {spec: {}}}")),
              testing::Contains(HasSubstr("Provisioner old: is not read")));
}

TEST(PodDisruptionBudgets, AnUnreadyPodMayGoWhileEnoughOthersAreHealthy) {
  const auto pdb = [](std::string_view status) {
    return read(object("PodDisruptionBudget", "name: b",
                       concat("spec: {selector: {}}, status: {disruptionsAllowed: 0, ", status, "}")))
        .problem.pdbs.at(0);
  };
  EXPECT_TRUE(pdb("currentHealthy: 2, desiredHealthy: 2").allows_eviction(false));
  EXPECT_FALSE(pdb("currentHealthy: 2, desiredHealthy: 2").allows_eviction(true));
  EXPECT_FALSE(pdb("currentHealthy: 1, desiredHealthy: 2").allows_eviction(false));
  EXPECT_FALSE(pdb("currentHealthy: 0, desiredHealthy: 0").allows_eviction(false));
}

}  // namespace
}  // namespace nodesmith::reading
