#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "inputs.hpp"

namespace nodesmith::testing {
namespace {

constexpr Amount kMi = Amount{1} << 20;
constexpr Amount kEstimate = 7577;  // Of an m5.large.

std::string class_with(std::string_view name, std::string_view image) {
  return object("karpenter.k8s.aws/v1", "EC2NodeClass", name,
                concat("spec: {amiSelectorTerms: [{alias: al2023@latest}]}, status: {amis: [{id: ", image,
                       ", requirements: [", among("kubernetes.io/arch", "amd64"), "]}]}"));
}

std::string node_with(std::string_view name, std::string_view status,
                      std::string_view node_class = "default") {
  return object(
      "v1", "Node",
      concat(name, ", labels: {node.kubernetes.io/instance-type: m5.large, karpenter.sh/nodepool: p, ",
             "karpenter.k8s.aws/ec2nodeclass: ", node_class, "}"),
      concat("spec: {providerID: ", name, "}, status: {", status, "}"));
}

std::string showing(std::string_view memory) { return concat("capacity: {pods: 29, memory: ", memory, "}"); }

std::string node_claim(std::string_view name, std::string_view image, std::string_view memory = "1Gi") {
  return object(
      "karpenter.sh/v1", "NodeClaim",
      concat(name, ", labels: {node.kubernetes.io/instance-type: m5.large, karpenter.sh/nodepool: p}"),
      concat("status: {providerID: ", name, ", imageID: ", image, ", ", showing(memory), "}"));
}

Amount mebibytes(const std::string& manifests, std::string_view type = "m5.large") {
  const LoadedProblem loaded = load_text(pool("p", kEc2Ref) + manifests);
  return type_named(*pool_named(loaded, "p").catalog, type).capacity.get("memory") / kMi;
}

TEST(DiscoveredMemory, TheSmallestNodeOfATypeReplacesItsEstimate) {
  const std::string nodes = node_with("a", showing("7800Mi")) + node_with("b", showing("7700Mi"));
  const LoadedProblem loaded = load_text(pool("p", kEc2Ref) + nodes);

  const InstanceType& type = type_named(*pool_named(loaded, "p").catalog, "m5.large");
  EXPECT_EQ(type.allocatable.get("memory") / kMi, 7700 - 574 - 100);
  EXPECT_THAT(said(loaded),
              ::testing::Contains(::testing::HasSubstr("m5.large get the memory that its Nodes show")));
  EXPECT_EQ(mebibytes(nodes, "m5a.large"), kEstimate);
}

TEST(DiscoveredMemory, ANodeCountsOnlyWhileItsImageIsSelected) {
  const std::string node_and_claim = node_with("a", showing("7800Mi")) + node_claim("a", "ami-1");

  EXPECT_EQ(mebibytes(class_with("default", "ami-1") + node_and_claim), 7800);
  EXPECT_EQ(mebibytes(class_with("default", "ami-2") + node_and_claim), kEstimate);
}

TEST(DiscoveredMemory, ClassesShareItOnlyIfTheirImagesAreEqual) {
  const std::string node_and_claim =
      class_with("other", "ami-1") + node_with("a", showing("7800Mi"), "other");

  EXPECT_EQ(mebibytes(class_with("default", "ami-1") + node_and_claim), 7800);
  EXPECT_EQ(mebibytes(class_with("default", "ami-2") + node_and_claim), kEstimate);
}

TEST(DiscoveredMemory, NeitherANodeClaimNorAnAllocatableTeachesAnything) {
  EXPECT_EQ(mebibytes(node_claim("a", "ami-1", "7000Mi")), kEstimate);
  EXPECT_EQ(mebibytes(node_with("a", "allocatable: {pods: 29, memory: 7000Mi}")), kEstimate);
}

Amount pods_of(const std::string& manifests, std::string_view type) {
  const LoadedProblem loaded = load_text(pool("p", kEc2Ref) + manifests);
  return type_named(*pool_named(loaded, "p").catalog, type).capacity.get("pods");
}

// An m5.large has 3 interfaces of 10 addresses, and an m5.xlarge 4 of 15.
TEST(DiscoveredInterfaces, ANodeThatLacksAnInterfacesPodsShowsItForEveryType) {
  EXPECT_EQ(pods_of(node_with("a", "capacity: {pods: 20}"), "m5.large"), 20);
  EXPECT_EQ(pods_of(node_with("a", "capacity: {pods: 20}"), "m5.xlarge"), 44);
  EXPECT_EQ(pods_of(node_with("a", "capacity: {pods: 29}"), "m5.xlarge"), 58);
  EXPECT_EQ(pods_of(node_with("a", "capacity: {pods: 110}"), "m5.xlarge"), 58);
  EXPECT_EQ(pods_of(node_with("a", "capacity: {pods: 20}", "other"), "m5.xlarge"), 58);
}

TEST(DiscoveredInterfaces, CustomNetworkingTakesTheFirst) {
  const std::string cni =
      object("apps/v1", "DaemonSet", "aws-node",
             "spec: {selector: {matchLabels: {app: cni}}, template: {metadata: {labels: {app: cni}}, spec: "
             "{containers: [{name: c, env: [{name: AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG, value: 'true'}]}]}}}");
  EXPECT_EQ(pods_of(cni, "m5.large"), 20);
}

}  // namespace
}  // namespace nodesmith::testing
