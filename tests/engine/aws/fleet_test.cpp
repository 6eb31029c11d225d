#include <set>

#include "catalog/ec2/labels.hpp"
#include "world.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

constexpr std::string_view kMarket = "TargetCapacitySpecification.DefaultTargetCapacityType";

class Fleet : public ::testing::Test, public AwsWorld {
 protected:
  Fleet() {
    aws.page_size = 1000;
    apply_class();
  }

  void run_pods(int replicas, std::string_view requirements, std::string_view capacity_types,
                Duration span = 15s, std::string_view requests = "cpu: 1, memory: 2Gi") {
    apply_pool(requirements, capacity_types);
    apply_pods(replicas, requests);
    start();
    run_for(span);
  }
  void run_static_pool(std::string_view requirements) {
    core.gates.static_capacity = true;
    sim.apply(
        concat("{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: pool}, spec: {replicas: 1, "
               "template: {spec: {nodeClassRef: {name: default}, requirements: [",
               requirements, "]}}}}"));
    start();
    run_for(15s);
  }
  [[nodiscard]] std::set<std::string> ever_offered() const {
    std::set<std::string> types;
    for (const AwsRequest& fleet : aws.sent("CreateFleet")) {
      for (const auto& [name, value] : fleet.fields) {
        if (name.ends_with(".InstanceType")) types.insert(value);
      }
    }
    return types;
  }
  [[nodiscard]] bool is_available(std::string_view name, std::string_view capacity_type) {
    return std::ranges::any_of(type(name).offerings, [&](const Offering& offering) {
      return offering.available && offering.requirements->find(label::kCapacityType)->allows(capacity_type);
    });
  }
};

TEST_F(Fleet, ANodeClaimRequiresNoKeyOfTheProviderThatItsPoolDoesNot) {
  aws.resources["DescribeCapacityReservations"] = {{Labels{{"capacityReservationId", "cr-1"},
                                                           {"instanceType", "m5.large"},
                                                           {"availabilityZone", "us-east-1b"},
                                                           {"state", "active"},
                                                           {"availableInstanceCount", "1"}}}};
  aws.resources["DescribeCapacityReservations"].push_back(aws.resources["DescribeCapacityReservations"][0]);
  aws.resources["DescribeCapacityReservations"][1].fields["capacityReservationId"] = "cr-2";
  apply_class("capacityReservationSelectorTerms: [{id: cr-1}, {id: cr-2}]");

  run_pods(2, of_type("m5.large") + among(aws::kCategoryLabel, "m"), "reserved", 15s, "cpu: 1500m");

  ASSERT_THAT(aws.alive(), SizeIs(2));
  for (const NodeClaimRecord& claim : node_claims()) {
    std::vector<std::string> keys;
    for (const NodeClaimRequirement& requirement : claim.spec->requirements) {
      if (requirement.expression.key.starts_with(aws::kGroup)) keys.push_back(requirement.expression.key);
    }
    EXPECT_THAT(keys, ElementsAre(aws::kCategoryLabel));
    const std::string& id = claim.status.provider_id;
    EXPECT_EQ(aws.instances.at(id.substr(id.rfind('/') + 1)).reservation,
              claim.meta.labels.get(aws::kReservationIdLabel));
    EXPECT_EQ(claim.meta.labels.get(aws::kTenancyLabel), "default");
  }
  EXPECT_NE(aws.alive()[0].reservation, aws.alive()[1].reservation);
}

TEST_F(Fleet, APodThatAsksForDedicatedTenancyGetsIt) {
  sim.apply(
      "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: default}, spec: {nodeSelector: "
      "{karpenter.k8s.aws/instance-tenancy: dedicated}, containers: [{name: main}]}}");

  run_pods(0, "", "on-demand");

  EXPECT_EQ(aws.templates.at(aws.alive().at(0).template_name)["LaunchTemplateData.Placement.Tenancy"],
            "dedicated");
}

TEST_F(Fleet, OrdinaryPodsAreOfferedNoMetalAcceleratorOrBurstableType) {
  aws.sell_families({"c5", "m5", "g5", "t3"});

  run_pods(300, "", "spot");

  EXPECT_THAT(ever_offered(), AllOf(Not(IsEmpty()), Each(::testing::MatchesRegex("[cm]5\\..*large"))));
}

TEST_F(Fleet, OfTheTypesThatANodeClaimListsASpecialOneIsOfferedOnlyIfItsPoolNamesIt) {
  aws.sell_families({"m5", "g5", "t3"});
  const std::string listed = of_type("m5.large, t3.2xlarge, g5.xlarge, m5.metal") +
                             among(label::kCapacityType, "spot") + among(label::kZone, "us-east-1a");

  apply_pool("", "spot");
  std::ignore = launch(listed);
  EXPECT_THAT(offered_types(), ElementsAre("m5.large"));

  apply_pool(among(aws::kCategoryLabel, "m, t"), "spot");
  std::ignore = launch(listed);
  EXPECT_THAT(offered_types(), UnorderedElementsAre("m5.large", "t3.2xlarge"));
}

TEST_F(Fleet, AStaticPoolIsOfferedNoSpecialTypeAlsoWithMinValues) {
  aws.sell_families({"c5", "m5", "g5", "t3"});

  run_static_pool("{key: karpenter.k8s.aws/instance-family, operator: Exists, minValues: 2}");

  EXPECT_THAT(ever_offered(), AllOf(Contains("m5.large"), Each(::testing::MatchesRegex("[cm]5\\..*large"))));
}

TEST_F(Fleet, AStaticPoolGetsTheSpecialTypesThatItNames) {
  aws.sell_families({"c5", "g5", "t3"});

  run_static_pool(among(aws::kCategoryLabel, "c, t") + among(label::kCapacityType, "on-demand"));

  EXPECT_THAT(running_types(), ElementsAre(StartsWith("t3.")));
}

TEST_F(Fleet, AStaticPoolThatAllowsOnlyMetalGetsIt) {
  run_static_pool("{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ['90']}");

  EXPECT_THAT(running_types(), ElementsAre("m5.metal"));
}

TEST_F(Fleet, AStaticPoolBuysNoGpuBecauseTheStandardQuotaIsSpent) {
  aws.is_over_quota = [](const std::string&, const std::string& name) { return name != "g5.xlarge"; };

  run_static_pool(among(label::kCapacityType, "on-demand"));
  run_for(2min);

  EXPECT_THAT(ever_offered(), AllOf(Not(IsEmpty()), Not(Contains("g5.xlarge"))));
}

TEST_F(Fleet, ANodeClaimThatRequestsAGpuIsOfferedOne) {
  std::ignore = launch(among(label::kCapacityType, "spot"), "resources: {requests: {nvidia.com/gpu: 1}}");

  EXPECT_THAT(running_types(), ElementsAre("g5.xlarge"));
}

// An m6i.large is 0.096 on demand. As spot it is 0.038 here, an xlarge 0.077 and a 2xlarge 0.154.
TEST_F(Fleet, WhereOnDemandIsAllowedNoSpotOfferingCostsMoreThanIt) {
  aws.sell_families({"m6i"});

  run_pods(1, "", "spot, on-demand");

  EXPECT_EQ(aws.sent("CreateFleet").at(0)[std::string(kMarket)], "spot");
  EXPECT_THAT(offered_types(), UnorderedElementsAre("m6i.large", "m6i.xlarge"));
}

TEST_F(Fleet, APoolOfOnlySpotKeepsItsMoreExpensiveTypes) {
  aws.sell_families({"m6i"});

  run_pods(1, "", "spot");

  EXPECT_THAT(offered_types(), Contains("m6i.8xlarge"));
}

TEST_F(Fleet, WithNoSpotQuotaPodsGetOnDemandNodesInTheThirdRound) {
  aws.sell_families(
      {"c5", "c5a", "c6a", "c6g", "c6i", "c7g", "m5", "m5a", "m6a", "m6g", "m6i", "r5", "r6g", "r6i"});
  aws.is_over_quota = [](const std::string& market, const std::string&) { return market == "spot"; };
  std::set<Time> rounds;
  aws.fault = [&](const AwsRequest& request) {
    if (request.action != "CreateFleet" || !request["DryRun"].empty()) return InjectedFault();
    if (rounds.empty() || *rounds.rbegin() + 1s < sim.clock.now()) rounds.insert(sim.clock.now());
    return InjectedFault{.delay = 2s};
  };

  run_pods(20, "", "spot, on-demand", 90s);

  EXPECT_EQ(running_pods(), 20);
  EXPECT_LE(rounds.size(), 3);
}

TEST_F(Fleet, AQuotaWithdrawsItsFamiliesFromTheRefusedSizeUpInEveryZone) {
  aws.is_over_quota = [](const std::string&, const std::string&) { return true; };

  EXPECT_EQ(std::get<ProviderError>(launch(on_demand("m5.xlarge"))).cause, ProviderError::Cause::kNoCapacity);

  EXPECT_FALSE(is_available("c5.xlarge", "on-demand"));
  EXPECT_FALSE(is_available("r5.2xlarge", "on-demand"));
  EXPECT_TRUE(is_available("c5.large", "on-demand"));
  EXPECT_TRUE(is_available("c5.xlarge", "spot"));
  EXPECT_TRUE(is_available("g5.xlarge", "on-demand"));
  run_for(3min);
  EXPECT_TRUE(is_available("c5.xlarge", "on-demand"));
}

TEST_F(Fleet, APoolOfOnlySpotFindsTheSizeThatItsQuotaStillHolds) {
  aws.sell_families({"m5"});
  aws.is_over_quota = [](const std::string&, const std::string& name) { return name != "m5.large"; };

  run_pods(30, "", "spot", 20min, "cpu: 1100m");

  EXPECT_THAT(running_types(), AllOf(Not(IsEmpty()), Each("m5.large")));
}

}  // namespace
}  // namespace nodesmith::testing
