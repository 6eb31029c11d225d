#include "document/field.hpp"
#include "reading.hpp"

namespace nodesmith::reading {
namespace {

std::string pool(std::string_view node_spec, std::string_view spec = "", std::string_view labels = "") {
  const bool has_requirements = node_spec.find("requirements") != std::string_view::npos;
  return object("NodePool", "name: p",
                concat("spec: {template: {metadata: {labels: {", labels, "}}, spec: {",
                       has_requirements ? "" : "requirements: [], ", node_spec, "}}, ", spec, "}"));
}

std::string requiring(std::string_view expression) {
  return pool(concat("requirements: [{", expression, "}]"));
}

std::string node_claim(std::string_view metadata = "") {
  return object("NodeClaim", concat("name: c, labels: {karpenter.sh/nodepool: p, size: large}, ", metadata),
                "spec: {taints: [{key: lasting, effect: NoSchedule}], startupTaints: [{key: warming, effect: "
                "NoSchedule}]}, "
                "status: {providerID: id, allocatable: {cpu: 8, pods: 10, a.io/gpu: 1}}");
}

Node only_node(std::string_view text) {
  const Problem problem = read(text).problem;
  EXPECT_EQ(problem.nodes.size(), 1);
  return problem.nodes.at(0);
}

TEST(Pools, RequirementsHoldItsLabelsAndItsName) {
  const NodePool read_pool =
      read(pool("requirements: [{key: beta.kubernetes.io/arch, operator: In, values: [a, b], minValues: 2}]",
                "weight: 5, limits: {cpu: 10, nodes: 0}", "team: x"))
          .problem.pools.at(0);
  EXPECT_TRUE(read_pool.requirements.matches({{"kubernetes.io/arch", "b"},
                                              {"team", "x"},
                                              {"karpenter.sh/nodepool", "p"},
                                              {"karpenter.sh/registered", "true"},
                                              {"karpenter.sh/initialized", "true"}}));
  EXPECT_EQ(read_pool.requirements.size(), 5);
  EXPECT_THAT(read_pool.min_values, ElementsAre(Pair("kubernetes.io/arch", 2)));
  EXPECT_THAT(read_pool.limits, ElementsAre(Pair("cpu", 10'000), Pair("nodes", 0)));
  EXPECT_EQ(read_pool.weight, 5);
}

TEST(Pools, V1beta1IsRead) {
  const Manifests manifests = read(object("NodePool", "name: p",
                                          "apiVersion: karpenter.sh/v1beta1, spec: {disruption: "
                                          "{expireAfter: 720h}, template: {spec: {requirements: [], "
                                          "kubelet: {maxPods: 20}, nodeClassRef: {apiVersion: "
                                          "karpenter.k8s.aws/v1beta1, kind: EC2NodeClass, name: c}}}}"));
  EXPECT_THAT(manifests.problem.pools.at(0).node_class,
              testing::FieldsAre("karpenter.k8s.aws", "EC2NodeClass", "c"));
  EXPECT_EQ(manifests.pool_documents.at(0).root()["spec"]["template"]["spec"]["kubelet"]["maxPods"].integer(),
            20);
  EXPECT_THAT(manifests.notices, IsEmpty());
}

TEST(Pools, AClassReferenceMayHaveOnlyAName) {
  EXPECT_THAT(read(pool("nodeClassRef: {name: c}")).problem.pools.at(0).node_class,
              testing::FieldsAre("", "", "c"));
}

TEST(Pools, AVersionInTheClassGroupIsDroppedWithAWarning) {
  const Manifests manifests = read(pool("nodeClassRef: {group: karpenter.k8s.aws/v1, name: c}"));
  EXPECT_EQ(manifests.problem.pools.at(0).node_class.group, "karpenter.k8s.aws");
  EXPECT_THAT(notices_of(manifests), ElementsAre(HasSubstr("has a version")));
}

TEST(Pools, OneThatIsBeingDeletedIsOnlyCounted) {
  const Manifests manifests = read(
      object("NodePool", "name: p, deletionTimestamp: now", "spec: {template: {spec: {requirements: []}}}"));
  EXPECT_THAT(manifests.problem.pools, IsEmpty());
  EXPECT_EQ(manifests.deleting_pools, 1);
}

TEST(Pools, WhatKarpenterWouldRefuse) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {pool("", "weight: 0"), "spec.weight: must be at least 1"},
      {pool("", "replicas: 1, weight: 1"), "has no weight"},
      {pool("", "replicas: 1, limits: {cpu: 1}"), "may limit only nodes"},
      {pool("", "replicas: 2000000000"), "past the limit"},
      {pool("", "", "karpenter.sh/nodepool: x"), "may not set karpenter.sh/nodepool"},
      {pool("taints: [{key: k}]"), "taints[0].effect: is missing"},
      {pool("taints: [{key: k, effect: NoSchedule}], startupTaints: [{key: k, effect: NoSchedule}]"),
       "repeats the key"},
      {requiring("key: kubernetes.io/hostname, operator: Exists"), "may not set"},
      {requiring("key: karpenter.sh/capacity_type, operator: Exists"),
       "did you mean karpenter.sh/capacity-type?"},
      {requiring("key: karpenter.sh/capacity-type, operator: In, values: [ondemand]"),
       "did you mean on-demand?"},
      {requiring("key: k, operator: In, values: [a], minValues: 2"), "more than the number of values"},
      {requiring("key: k, operator: Gte, values: [-1]"), "0 or more"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(error_of(text), HasSubstr(expected)) << text;
}

TEST(Pools, LikelyTyposAreWarnedOf) {
  EXPECT_THAT(notices_of(pool("", "limits: {cpus: 1}")), ElementsAre(HasSubstr("did you mean cpu?")));
  EXPECT_THAT(notices_of(pool("requirements: [{key: k, operator: DoesNotExist}]", "", "k: v")),
              ElementsAre(HasSubstr("no value of k is left")));
}

TEST(Pools, ClassesAndOverlaysAreKeptWhole) {
  const Manifests manifests =
      read(object("EC2NodeClass", "name: c", "apiVersion: karpenter.k8s.aws/v1, spec: {role: '${X}'}") +
           object("NodeOverlay", "name: o"));
  EXPECT_THAT(manifests.node_classes,
              ElementsAre(testing::FieldsAre("karpenter.k8s.aws", "EC2NodeClass", "c", testing::_)));
  EXPECT_EQ(describe(manifests.node_classes.at(0).document.root()["spec"]["role"].location(), ""),
            "in.yaml:1: EC2NodeClass c: spec.role: ");
  EXPECT_EQ(manifests.node_overlays.at(0).name, "o");
}

TEST(Nodes, GainAHostnameStableKeysAndTheTaintOfACordon) {
  const Node read_node =
      only_node(node("name: n, labels: {beta.kubernetes.io/os: linux}", "unschedulable: true"));
  EXPECT_EQ(read_node.labels.get(label::kHostname), "n");
  EXPECT_EQ(read_node.labels.get(label::kOs), "linux");
  EXPECT_THAT(read_node.taints, ElementsAre(Taint{.key = "node.kubernetes.io/unschedulable"}));
  EXPECT_TRUE(read_node.initialized && read_node.pool.empty());
}

TEST(Nodes, ALaunchedNodeClaimStandsForItsNode) {
  const Node read_node = only_node(node_claim());
  EXPECT_EQ(read_node.name, "c");
  EXPECT_EQ(read_node.pool, "p");
  EXPECT_FALSE(read_node.initialized);
}

TEST(Nodes, ANodeClaimThatIsNotLaunchedIsLeftOutWithAWarning) {
  const Manifests manifests = read(object("NodeClaim", "name: c"));
  EXPECT_THAT(manifests.problem.nodes, IsEmpty());
  EXPECT_THAT(notices_of(manifests), ElementsAre(HasSubstr("not launched yet")));
}

constexpr std::string_view kStarting =
    "providerID: id, taints: [{key: warming, effect: NoSchedule}, {key: node.kubernetes.io/not-ready, "
    "effect: NoExecute}]";

TEST(Nodes, AStartingNodeIsCompletedFromItsNodeClaimAndLosesStartupTaints) {
  const Node read_node = only_node(node_claim() + node("name: n", kStarting));
  EXPECT_EQ(read_node.name, "n");
  EXPECT_EQ(read_node.labels.get("size"), "large");
  EXPECT_THAT(read_node.allocatable, ElementsAre(Pair("a.io/gpu", 1), Pair("cpu", 4000), Pair("pods", 10)));
  EXPECT_THAT(read_node.taints, ElementsAre(Taint{.key = "lasting"}));
}

TEST(Nodes, AnInitializedNodeSpeaksForItselfButIsDeletedWithItsNodeClaim) {
  const Node read_node = only_node(node_claim("deletionTimestamp: now") +
                                   node("name: n, labels: {karpenter.sh/initialized: 'true'}", kStarting));
  EXPECT_EQ(read_node.taints.size(), 2);
  EXPECT_FALSE(read_node.allocatable.contains("a.io/gpu"));
  EXPECT_TRUE(read_node.deleting);
}

TEST(Nodes, ACsiNodeGivesAttachLimits) {
  EXPECT_THAT(
      only_node(node("name: n") + object("CSINode", "name: n",
                                         "spec: {drivers: [{name: a, allocatable: {count: 2}}, {name: b}]}"))
          .attach_limits,
      ElementsAre(Pair("a", 2)));
}

}  // namespace
}  // namespace nodesmith::reading
