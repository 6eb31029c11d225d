#include "loader/load.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "inputs.hpp"
#include "model/options.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Optional;

auto says(const std::string& text) { return Contains(HasSubstr(text)); }

std::string pod(std::string_view selector = "") {
  return object("v1", "Pod", "app",
                concat("spec: {nodeSelector: {", selector,
                       "}, containers: [{name: c, resources: {requests: {cpu: 1, memory: 1Gi}}}]}"));
}

std::string ec2_class(std::string_view name, std::string_view spec = "", std::string_view status = "") {
  return object(
      "karpenter.k8s.aws/v1", "EC2NodeClass", name,
      concat("spec: {amiSelectorTerms: [{alias: al2023@latest}], ", spec, "}, status: {", status, "}"));
}

std::string node(std::string_view name, std::string_view labels) {
  return object("v1", "Node", concat(name, ", labels: {", labels, "}"),
                "status: {allocatable: {cpu: 2, memory: 4Gi, pods: 10}}");
}

// Of the first pool's m5.large, as `zone/id/region`.
std::vector<std::string> zones_of(const LoadedProblem& loaded) {
  std::vector<std::string> zones;
  for (const Offering& offering : type_named(*loaded.problem.pools.at(0).catalog, "m5.large").offerings) {
    const Requirements& labels = *offering.requirements;
    if (!offering.available || label_text(labels, label::kCapacityType) != "spot") continue;
    zones.push_back(concat(label_text(labels, label::kZone), '/',
                           label_text(labels, "topology.k8s.aws/zone-id"), '/',
                           label_text(labels, label::kRegion)));
  }
  return zones;
}

TEST(DefaultPool, OffersRecentGeneralEc2TypesAndSaysSo) {
  const LoadedProblem loaded = load_text(pod());
  const NodePool& only = loaded.problem.pools.at(0);
  const auto allows = [&](std::string_view name) {
    return only.requirements.overlaps(type_named(*only.catalog, name).labels);
  };
  EXPECT_TRUE(allows("c5.large") && allows("m7i.large") && allows("r5.large"));
  EXPECT_FALSE(allows("m4.large") || allows("t3.large") || allows("m6g.large"));
  EXPECT_EQ(label_text(only.requirements, label::kCapacityType), "on-demand");
  EXPECT_THAT(said(loaded), ElementsAre(HasSubstr("aws-node, kube-proxy"), HasSubstr("no NodePool"),
                                        HasSubstr("us-east-1a, us-east-1b, us-east-1c, by default")));
}

TEST(DefaultPool, OffersEveryOnDemandOfferingOfAFile) {
  const LoadedProblem loaded = load_text(pod(), kTwoTypes);
  EXPECT_EQ(loaded.problem.pools.at(0).catalog->name, "types.json");
  EXPECT_EQ(label_text(loaded.problem.pools.at(0).requirements, label::kArch), "<unsaid>");
  EXPECT_THAT(said(loaded), ElementsAre(HasSubstr("every on-demand offering")));
}

TEST(DefaultPool, TakesTheOnlyNodeClass) {
  const LoadedProblem loaded = load_text(ec2_class("mine", "kubelet: {maxPods: 7}"));
  EXPECT_EQ(loaded.problem.pools.at(0).catalog->types.at(0).allocatable.get("pods"), 7);
  EXPECT_THAT(said(loaded), says("with EC2NodeClass mine"));
}

TEST(DefaultPool, IsNotAddedToNodes) {
  const LoadedProblem loaded = load_text(pod() + node("n", ""));
  EXPECT_THAT(loaded.problem.pools, IsEmpty());
  EXPECT_THAT(said(loaded), says("nothing can be launched"));
}

TEST(DefaultPool, DoesNotReplaceAPoolThatIsBeingDeleted) {
  EXPECT_THAT(load_text(pod() + pool("p, deletionTimestamp: '2026-01-01T00:00:00Z'", kKwokRef)).problem.pools,
              IsEmpty());
}

TEST(PoolCatalogs, AreSharedWhereNodeClassesAgreeAndNowhereElse) {
  const LoadedProblem loaded =
      load_text(pool("a", kEc2Ref) + pool("b", "name: twin") + pool("c", "name: dense") +
                pool("d", kKwokRef) + ec2_class("default") + ec2_class("twin", "role: other") +
                ec2_class("dense", "kubelet: {maxPods: 200}"));
  EXPECT_EQ(pool_named(loaded, "a").catalog, pool_named(loaded, "b").catalog);
  EXPECT_EQ(type_named(*pool_named(loaded, "a").catalog, "m5.large").capacity.get("pods"), 29);
  EXPECT_EQ(type_named(*pool_named(loaded, "c").catalog, "m5.large").capacity.get("pods"), 200);
  EXPECT_EQ(pool_named(loaded, "d").catalog->name, "kwok");
}

TEST(PoolCatalogs, AFileServesEveryPool) {
  const LoadedProblem loaded = load_text(
      pool("a", kEc2Ref) + pool("b", "group: x.io, kind: XNodeClass, name: x"), kTwoTypes, {"eu-west-1a"});
  EXPECT_EQ(pool_named(loaded, "a").catalog->name, "types.json");
  EXPECT_EQ(pool_named(loaded, "a").catalog, pool_named(loaded, "b").catalog);
  EXPECT_THAT(said(loaded), ElementsAre(HasSubstr("--zones has no effect")));
}

TEST(PoolCatalogs, AMissingNodeClassMeansTheDefaults) {
  EXPECT_THAT(said(load_text(pool("a", kEc2Ref) + ec2_class("defualt"))),
              Contains(AllOf(HasSubstr("in.yaml:1: NodePool a"), HasSubstr("its defaults apply"),
                             HasSubstr("did you mean defualt?"))));
}

TEST(PoolCatalogs, AnOldPoolConfiguresItsOwnKubelet) {
  const LoadedProblem loaded = load_text(object(
      "karpenter.sh/v1beta1", "NodePool", "old",
      "spec: {template: {spec: {nodeClassRef: {name: x}, requirements: [], kubelet: {maxPods: 12}}}}"));
  EXPECT_EQ(loaded.problem.pools.at(0).catalog->types.at(0).capacity.get("pods"), 12);
}

TEST(PoolCatalogs, AnotherProvidersPoolIsAnErrorOnlyIfItIsAlone) {
  const std::string other = pool("az", "group: karpenter.example.com, kind: OtherNodeClass, name: x");
  EXPECT_THAT(input_error_of([&] { return load_text(other); }),
              AllOf(HasSubstr("NodePool az"), HasSubstr("--instance-types")));
  const LoadedProblem loaded = load_text(other + pool("k", kKwokRef));
  EXPECT_THAT(pool_named(loaded, "az").catalog->types, IsEmpty());
  EXPECT_THAT(said(loaded), says("launches nothing"));
}

TEST(NodeClassRef, ANameAloneTakesItsKindFromTheEvidence) {
  const auto kwok_label = [](const LoadedProblem& loaded) {
    return label_text(pool_named(loaded, "p").requirements, "karpenter.kwok.sh/kwoknodeclass");
  };
  const std::string bare = pool("p", "name: x");
  EXPECT_EQ(
      kwok_label(load_text(bare + object("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "x", "spec: {}"))),
      "x");
  EXPECT_EQ(kwok_label(load_text(bare, kTwoTypes)), "x");
  EXPECT_EQ(kwok_label(load_text(bare + pool("other", kKwokRef))), "x");
  EXPECT_EQ(kwok_label(load_text(pool("p", "name: x", among("karpenter.kwok.sh/instance-family", "c")))),
            "x");

  const LoadedProblem alone = load_text(bare);
  EXPECT_EQ(label_text(pool_named(alone, "p").requirements, "karpenter.k8s.aws/ec2nodeclass"), "x");
  EXPECT_THAT(said(alone), says("taken to mean EC2NodeClass x"));
}

TEST(Zones, TheFlagComesBeforeTheInput) {
  const std::string input = pod("topology.kubernetes.io/zone: us-east-1d");
  EXPECT_THAT(zones_of(load_text(input)),
              ElementsAre("us-east-1a/use1-az2/us-east-1", "us-east-1b/use1-az4/us-east-1",
                          "us-east-1d/use1-az1/us-east-1"));
  EXPECT_THAT(zones_of(load_text(input, "", {"us-east-1f", "us-east-1e", "us-east-1f"})),
              ElementsAre("us-east-1f/use1-az5/us-east-1"));
}

TEST(Zones, AnUnknownRegionTakesTheDefaultOnesTypesWithAWarning) {
  const LoadedProblem loaded =
      load_text(pool("p", kEc2Ref, among(label::kZone, "eu-west-9a, us-west-2-lax-1a")));
  EXPECT_THAT(zones_of(loaded),
              ElementsAre("eu-west-9a/<unsaid>/eu-west-9", "us-west-2-lax-1a/<unsaid>/us-west-2"));
  EXPECT_THAT(said(loaded), says("the types and prices of us-east-1 stand in for those of eu-west-9a;"));
}

TEST(Zones, AnExcludedZoneOnlyTellsTheRegion) {
  EXPECT_EQ(zones_of(load_text(pool("p", kEc2Ref, among(label::kZone, "eu-west-1a", "NotIn")))).back(),
            "eu-west-1c/<unsaid>/eu-west-1");
}

TEST(Zones, SubnetsNarrowThemAndGiveTheAccountsIds) {
  // m5.large is not sold in use1-az3, which this account calls us-east-1a.
  const LoadedProblem loaded = load_text(
      pool("p", kEc2Ref) + pod("topology.kubernetes.io/zone: us-east-1c") +
      ec2_class("default", "",
                "subnets: [{zone: us-east-1a, zoneID: use1-az3}, {zone: us-east-1e, zoneID: use1-az2}]"));
  EXPECT_THAT(zones_of(loaded), ElementsAre("us-east-1e/use1-az2/us-east-1"));
}

TEST(Zones, ATypoIsNoZone) {
  const LoadedProblem loaded = load_text(pod("topology.kubernetes.io/zone: us-esat-1a"));
  EXPECT_EQ(zones_of(loaded).size(), 3);
  EXPECT_THAT(said(loaded), says("did you mean us-east-1a?"));
  EXPECT_THAT(input_error_of([] { return load_built_in_catalog("ec2", {.zones = {"us-east-1z"}}); }),
              HasSubstr("us-east-1 has us-east-1a, us-east-1b"));
}

TEST(Zones, ThoseOfKwokPoolsAreNotEc2s) {
  EXPECT_EQ(zones_of(load_text(pool("a", kEc2Ref) + pool("b", kKwokRef) +
                               pod("topology.kubernetes.io/zone: test-zone-a")))
                .size(),
            3);
}

TEST(PoolChecks, APoolWithoutOfferingsIsToldWhy) {
  const auto with = [](const std::string& requirements) {
    return said(load_text(pool("p", kKwokRef, requirements), kTwoTypes));
  };
  EXPECT_THAT(with(among(label::kZone, "a")), IsEmpty());
  EXPECT_THAT(with(among(label::kZone, "c")), ElementsAre(AllOf(HasSubstr("NodePool p: can launch nothing"),
                                                                HasSubstr("the catalog has a, b"))));
  EXPECT_THAT(with(among(label::kInstanceType, "m.lrage")), ElementsAre(HasSubstr("did you mean m.large?")));
  EXPECT_THAT(with(concat(among(label::kInstanceType, "m.large"), ',', among(label::kZone, "a"), ',',
                          among("karpenter.kwok.sh/instance-family", "c"))),
              ElementsAre(::testing::EndsWith(
                  "with karpenter.kwok.sh/instance-family=c and node.kubernetes.io/instance-type=m.large")));
  EXPECT_THAT(said(load_text(pool("p", kEc2Ref, among("karpenter.k8s.aws/instance-family", "a1")))),
              says("those that match are unavailable"));
}

TEST(PoolChecks, AKeyOfAnotherProviderSelectsNothing) {
  EXPECT_THAT(
      said(load_text(pool("p", kKwokRef, among("karpenter.k8s.aws/instance-category", "c")), kTwoTypes)),
      ElementsAre(HasSubstr("instance-category rules out no type")));
  EXPECT_THAT(said(load_text(pool("p", kKwokRef, among("kubernetes.io/arhc", "amd64")), kTwoTypes)),
              says("did you mean kubernetes.io/arch?"));
  EXPECT_THAT(said(load_text(pool("p", kKwokRef, among("team", "a")), kTwoTypes)), IsEmpty());
}

TEST(PoolChecks, UnknownAndWrongPricesAreReportedWhereTheyMatter) {
  const std::string unpriced =
      "[{name: rare, resources: {cpu: 1, memory: 1Gi}, offerings: [{Available: false, capacityType: spot, "
      "zone: a}]}]";
  EXPECT_THAT(said(load_text(pool("p", kKwokRef), unpriced)),
              says("without a known price are never launched: rare"));
  EXPECT_THAT(said(load_text(pod())), Not(says("without a known price")));
  EXPECT_THAT(said(load_text(pod("karpenter.k8s.aws/instance-tenancy: dedicated"))),
              says("priced as shared"));
}

TEST(NodePrices, ComeFromTheOfferingThatTheLabelsName) {
  const auto loaded_with = [](std::string_view labels) {
    return load_text(
        pool("p", kKwokRef) +
            node("n", concat("karpenter.sh/nodepool: p, node.kubernetes.io/instance-type: ", labels)),
        kTwoTypes);
  };
  EXPECT_THAT(loaded_with("c.large, topology.kubernetes.io/zone: b").problem.nodes.at(0).price, Optional(2));
  EXPECT_THAT(loaded_with("m.large").problem.nodes.at(0).price, Optional(4));
  for (const std::string_view labels : {"c.large", "x.large", "m.large, karpenter.sh/capacity-type: spot"}) {
    const LoadedProblem loaded = loaded_with(labels);
    EXPECT_EQ(loaded.problem.nodes.at(0).price, std::nullopt);
    EXPECT_THAT(said(loaded), says("Node n: its price is unknown"));
  }
}

TEST(NodePrices, NeedNoPool) {
  const LoadedProblem loaded =
      load_text(node("n",
                     "karpenter.sh/nodepool: gone, karpenter.k8s.aws/ec2nodeclass: x, "
                     "karpenter.sh/capacity-type: on-demand, "
                     "node.kubernetes.io/instance-type: m5.large, topology.kubernetes.io/zone: us-east-1d"));
  EXPECT_THAT(loaded.problem.nodes.at(0).price, Optional(0.096));
}

TEST(Load, CountsSkippedKindsAndStopsWhenAsked) {
  EXPECT_EQ(
      load_text(pod() + object("v1", "ConfigMap", "c", "data: {}"), kTwoTypes).skipped_kinds.get("ConfigMap"),
      1);
  ReadControl control;
  control.stop = true;
  EXPECT_THROW(static_cast<void>(load({.sources = {Source::of_text("in.yaml", pod())}, .control = &control})),
               Interrupted);
}

}  // namespace
}  // namespace nodesmith::testing
