#include <set>

#include "catalog/ec2/labels.hpp"
#include "world.hpp"

namespace nodesmith::testing {
namespace {

using enum InjectedFault::Kind;
using ::testing::IsSupersetOf;
using ::testing::UnorderedElementsAre;

constexpr std::string_view kCount = "TargetCapacitySpecification.TotalTargetCapacity";

class Launch : public ::testing::Test, public AwsWorld {
 protected:
  Machine machine(std::string_view requirements, std::string_view rest = "") {
    const auto result = launch(requirements, rest);
    if (const auto* error = std::get_if<ProviderError>(&result)) throw std::runtime_error(error->message);
    return std::get<Machine>(result);
  }
  void fail_fleets(int times, const InjectedFault& fault) {
    aws.fault = [=](const AwsRequest& request) mutable {
      return request.action == "CreateFleet" && request["DryRun"].empty() && times-- > 0 ? fault
                                                                                         : InjectedFault();
    };
  }
  void run_pods(int replicas, std::string_view requirements = "",
                std::string_view capacity_type = "on-demand") {
    if (sim.state().node_classes.size() == 0) apply_class();
    apply_pool(requirements, capacity_type);
    apply_pods(replicas, "cpu: 1500m");
    start();
  }
  void reserve(const Labels& more = {}) {
    Labels fields{{"capacityReservationId", "cr-1"},  {"instanceType", "m5.large"},
                  {"availabilityZone", "us-east-1b"}, {"state", "active"},
                  {"ownerId", "111122223333"},        {"instanceMatchCriteria", "targeted"},
                  {"availableInstanceCount", "1"}};
    for (const auto& [key, value] : more) fields[key] = value;
    aws.resources["DescribeCapacityReservations"] = {{fields}};
    apply_class("capacityReservationSelectorTerms: [{id: cr-1}]");
  }
};

TEST_F(Launch, TheMachineHasTheLabelsOfWhatCameAndTheInstanceTheClustersTags) {
  apply_class("tags: {cost: 'a&b=c'}");
  aws.available = [](const std::string& type, const std::string&, int wanted) {
    return type == "m5.large" ? wanted : 0;
  };

  const Machine came = machine(on_demand("m6i.large, m5.large, m5.xlarge", "us-east-1b"));

  const FakeInstance instance = aws.alive().at(0);
  EXPECT_EQ(came.ref.provider_id, "aws:///us-east-1b/" + instance.id);
  EXPECT_EQ(came.image_id, "ami-x86");
  EXPECT_EQ(came.allocatable.get("memory"), 6903 * kMi);
  EXPECT_THAT(came.labels,
              IsSupersetOf({Pair(label::kInstanceType, "m5.large"), Pair(aws::kZoneIdLabel, "use1-az2"),
                            Pair(aws::kTenancyLabel, "default")}));
  EXPECT_THAT(instance.tags,
              IsSupersetOf({Pair("cost", "a&b=c"), Pair("kubernetes.io/cluster/shop", "owned"),
                            Pair("eks:eks-cluster-name", "shop"), Pair("karpenter.sh/nodepool", "pool"),
                            Pair("karpenter.k8s.aws/ec2nodeclass", "default")}));
}

TEST_F(Launch, OnDemandIsOfferedOnlyTheTypesWithinTenPercent) {
  machine(on_demand("c5.large, m5a.large, m5.large, r5.large"));  // 0.085, 0.086, 0.096 and 0.126.

  EXPECT_THAT(offered_types(), UnorderedElementsAre("c5.large", "m5a.large"));
  EXPECT_EQ(aws.sent("CreateFleet").back()["OnDemandOptions.AllocationStrategy"], "lowest-price");
}

TEST_F(Launch, SpotIsOfferedTenTypesButNoneWithAGpu) {
  machine(among(label::kCapacityType, "spot") + among(label::kZone, "us-east-1a"),
          "resources: {requests: {cpu: 3}}");

  EXPECT_THAT(offered_types(), AllOf(SizeIs(10), Contains("r5.xlarge"), Not(Contains("g5.xlarge"))));
  EXPECT_EQ(aws.sent("CreateFleet").back()["SpotOptions.AllocationStrategy"], "price-capacity-optimized");
}

TEST_F(Launch, MinValuesWidensTheOffer) {
  machine(
      "{key: node.kubernetes.io/instance-type, operator: In, values: [c5.large, r5.large, r5.xlarge], "
      "minValues: 2}," +
      among(label::kCapacityType, "on-demand") + among(label::kZone, "us-east-1a"));

  EXPECT_THAT(offered_types(), UnorderedElementsAre("c5.large", "r5.large"));
}

TEST_F(Launch, TheTemplateCarriesTheClass) {
  apply_class(
      "instanceProfile: mine, detailedMonitoring: true, associatePublicIPAddress: false, ipPrefixCount: 2, "
      "context: c, "
      "metadataOptions: {httpPutResponseHopLimit: 2}, connectionTracking: {tcpEstablishedTimeout: 60, "
      "udpTimeout: 30, udpStreamTimeout: 60}, "
      "cpuOptions: {nestedVirtualization: disabled}, blockDeviceMappings: [{deviceName: /dev/xvda, ebs: "
      "{volumeSize: 100G, volumeType: io2, "
      "iops: 4000, throughput: 125, encrypted: true, kmsKeyID: k, snapshotID: snap-1, deleteOnTermination: "
      "true, volumeInitializationRate: 100}}]");

  const AwsRequest made = template_of(
      machine(on_demand("c5n.9xlarge") + among(aws::kTenancyLabel, "dedicated"),
              "resources: {requests: {vpc.amazonaws.com/efa: 1, eks.amazonaws.com/nitro-sandbox: 1}}"));

  for (const auto& [name, value] : aws::Pairs{{"IamInstanceProfile.Name", "mine"},
                                              {"Monitoring.Enabled", "true"},
                                              {"Placement.Tenancy", "dedicated"},
                                              {"EnclaveOptions.Enabled", "true"},
                                              {"BlockDeviceMapping.1.Ebs.VolumeSize", "94"},
                                              {"BlockDeviceMapping.1.Ebs.KmsKeyId", "k"},
                                              {"MetadataOptions.HttpPutResponseHopLimit", "2"},
                                              {"MetadataOptions.HttpTokens", "required"},
                                              {"NetworkInterface.1.InterfaceType", "efa"},
                                              {"NetworkInterface.1.SecurityGroupId.1", "sg-1"},
                                              {"NetworkInterface.1.AssociatePublicIpAddress", "false"},
                                              {"NetworkInterface.1.Ipv4PrefixCount", "2"}})
    EXPECT_EQ(made["LaunchTemplateData." + name], value) << name;
  EXPECT_THAT(aws.profiles, IsEmpty());
}

TEST_F(Launch, AnIpv6ClusterAndInterfacesOfTheClassShapeTheNetwork) {
  api_documents["/api/v1/namespaces/kube-system/services/kube-dns"] = R"({"spec": {"clusterIP": "fd00::a"}})";
  apply_class(
      "networkInterfaces: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}, "
      "{networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}]");

  const AwsRequest made = template_of(machine(on_demand("c5n.9xlarge")));

  EXPECT_EQ(made["LaunchTemplateData.NetworkInterface.1.PrimaryIpv6"], "true");
  EXPECT_EQ(made["LaunchTemplateData.NetworkInterface.2.InterfaceType"], "efa-only");
  EXPECT_EQ(made["LaunchTemplateData.NetworkInterface.2.Ipv6AddressCount"], "");
}

TEST_F(Launch, ATemplateIsSharedMadeAgainIfItIsLostAndDeletedWhenIdle) {
  const std::string name = template_of(machine(on_demand("m5.large")))["LaunchTemplateName"];
  EXPECT_EQ(template_of(machine(on_demand("m6i.large")))["LaunchTemplateName"], name);

  aws.templates.clear();
  EXPECT_EQ(std::get<ProviderError>(launch(on_demand("m5.large"))).reason, "LaunchTemplateNotFound");
  EXPECT_EQ(template_of(machine(on_demand("m5.large")))["LaunchTemplateName"], name);

  start_provider();
  run_for(12min);
  EXPECT_THAT(aws.templates, IsEmpty());
}

// All are stored. At an upgrade, another hash would drift every node, and another mark disown every instance.
TEST_F(Launch, ClassHashTemplateNameAndClusterMarkAreThoseOfEarlierVersions) {
  apply_class(
      R"(instanceProfile: mine, tags: {b: "naïve \"q\"\n", a: '1'}, detailedMonitoring: true, userData: echo,
         kubelet: {maxPods: 20, clusterDNS: [10.0.0.2, 10.0.0.1], kubeReserved: {memory: 1Gi, cpu: '1'}},
         blockDeviceMappings: [{deviceName: /dev/xvdb, ebs: {volumeSize: 30Gi, iops: 4000}},
                               {deviceName: /dev/xvda, ebs: {volumeSize: 20Gi}}])");

  const AwsRequest made =
      template_of(machine(on_demand("m5.large"), "taints: [{key: a, effect: NoSchedule}]"));

  EXPECT_EQ(node_class()["metadata"]["annotations"]["karpenter.k8s.aws/ec2nodeclass-hash"].text(),
            "10270276812951078641");
  EXPECT_EQ(made["LaunchTemplateName"], "karpenter.k8s.aws/6731441935908058696");
  EXPECT_THAT(aws.sent("CreateFleet").back()["ClientToken"], ::testing::StartsWith("b11d654a4b9b-"));
}

TEST_F(Launch, FiveHundredNodeClaimsOfFiveKindsTakeFiveCalls) {
  sim.faults.write_delay = {2ms, 400ms};
  apply_class();
  start();
  run_for(10s);
  const std::vector<std::string> kinds{on_demand("m5.large"), on_demand("m5.large", "us-east-1b"),
                                       on_demand("c5.xlarge"), on_demand("m6g.large"),
                                       of_type("m5.large, r5.large") + among(label::kCapacityType, "spot") +
                                           among(label::kZone, "us-east-1a")};

  for (int index = 0; index < 500; ++index) {
    add_node_claim(concat("claim-", index), kinds[index % 5]);
    run_for(10ms);
  }
  run_for(10s);

  EXPECT_THAT(aws.sent("CreateFleet"), SizeIs(5));
  EXPECT_THAT(aws.instances, SizeIs(500));
  std::set<std::string> ids;
  for (const NodeClaimRecord& claim : node_claims()) ids.insert(claim.status.provider_id);
  EXPECT_THAT(ids, AllOf(SizeIs(500), Not(Contains(""))));
}

TEST_F(Launch, WhatRanOutIsAvoidedForThreeMinutesAndItsPodsAreReplannedAtOnce) {
  aws.available = [](const std::string& type, const std::string&, int wanted) {
    return type == "c5.large" ? 0 : wanted;
  };
  run_pods(1, of_type("c5.large, r5.large") + among(label::kZone, "us-east-1a"));

  run_for(10s);
  EXPECT_THAT(running_types(), ElementsAre("r5.large"));
  EXPECT_THAT(events, Contains("InsufficientCapacityError"));
  EXPECT_FALSE(type("c5.large").offerings.at(0).available);
  run_for(3min);
  EXPECT_TRUE(type("c5.large").offerings.at(0).available);
}

TEST_F(Launch, AFullSubnetGivesWayToAnotherInItsZone) {
  aws.resources["DescribeSubnets"].push_back(
      {Labels{
           {"subnetId", "subnet-d"}, {"availabilityZone", "us-east-1a"}, {"availabilityZoneId", "use1-az1"}},
       Labels{{"discovery", "shop"}}});
  aws.shortage_code = "InsufficientFreeAddressesInSubnet";
  aws.available = [calls = 0](const std::string&, const std::string&, int wanted) mutable {
    return calls++ == 0 ? 0 : wanted;
  };

  EXPECT_EQ(std::get<ProviderError>(launch(on_demand("m5.large"))).cause, ProviderError::Cause::kNoCapacity);
  machine(on_demand("m5.large"));

  EXPECT_EQ(aws.alive().at(0).subnet, "subnet-d");
}

TEST_F(Launch, ADeniedFleetIsAnErrorOfTheNodeClaimAndNoShortage) {
  fail_fleets(1, {kRefused, "UnauthorizedOperation", "Not authorized."});

  const ProviderError error = std::get<ProviderError>(launch(on_demand("m5.large")));

  EXPECT_EQ(error.reason, "Unauthorized");
  EXPECT_EQ(error.message, "the IAM policy does not allow ec2:CreateFleet: Not authorized.");
}

TEST_F(Launch, AfterALostReplyTheInstanceIsFoundByItsTag) {
  aws.honours_tokens = false;
  fail_fleets(1, {kReplyLost});

  const Machine came = machine(on_demand("m5.large"));

  EXPECT_THAT(came.ref.provider_id, HasSubstr(aws.instances.begin()->first));
  EXPECT_THAT(aws.sent("CreateFleet"), SizeIs(1));
}

TEST_F(Launch, ACallOfUnknownOutcomeIsRepeatedWithItsToken) {
  aws.listing_lag = [] { return 110s; };
  for (const InjectedFault::Kind kind : {kFailsAfterwards, kNeverArrives}) {
    aws.requests.clear();
    const std::size_t before = aws.instances.size();
    fail_fleets(1, {kind});

    machine(on_demand("m5.large"));

    const std::vector<AwsRequest> fleets = aws.sent("CreateFleet");
    ASSERT_THAT(fleets, SizeIs(2));
    EXPECT_EQ(fleets[0].raw.body, fleets[1].raw.body);
    EXPECT_THAT(aws.instances, SizeIs(before + 1));
  }
}

TEST_F(Launch, ANewProcessAdoptsAFleetThatIsNotListedYetThoughPricesHaveChanged) {
  aws.listing_lag = [] { return 90s; };
  fail_fleets(1, {kReplyLost});
  run_pods(3, of_type("c5.large"));
  run_for(10s);
  ASSERT_THAT(aws.instances, SizeIs(3));

  aws.price_factor = 2;
  start();
  run_for(4min);

  EXPECT_THAT(aws.instances, SizeIs(3));
  EXPECT_EQ(running_pods(), 3);
}

TEST_F(Launch, ANodeClaimThatIsDeletedBeforeItsInstanceShowsStillTerminatesIt) {
  aws.listing_lag = [] { return 100s; };
  for (const InjectedFault::Kind kind : {kNone, kReplyLost}) {
    fail_fleets(1, {kind});
    run_pods(1);
    run_for(10s);
    ASSERT_THAT(aws.alive(), SizeIs(1));

    apply_pods(0);
    sim.server.remove(ObjectRef::to(Kind::kNodeClaim, node_claims().at(0).meta));
    start();
    run_for(90s);
    EXPECT_THAT(node_claims(), SizeIs(1));
    run_for(1min);
    EXPECT_THAT(node_claims(), IsEmpty());
    EXPECT_THAT(aws.alive(), IsEmpty());
  }
}

TEST_F(Launch, AReservationIsUsedUpToItsAvailableCountAndItsNodeGoesOnDemandWhenItEnds) {
  reserve();
  run_pods(2, of_type("m5.large"), "reserved, on-demand");
  run_for(50s);
  aws.resources["DescribeCapacityReservations"][0].fields["availableInstanceCount"] = "0";
  run_for(2min);
  const auto capacity_types = [this] {
    std::vector<std::string> all;
    for (const auto& node : sim.state().nodes.all())
      all.push_back(node->meta.labels.get(label::kCapacityType) +
                    node->meta.labels.get(aws::kReservationIdLabel));
    return all;
  };
  EXPECT_THAT(capacity_types(), UnorderedElementsAre("reservedcr-1", "on-demand"));

  aws.resources["DescribeCapacityReservations"].clear();
  for (auto& [id, instance] : aws.instances) instance.reservation.clear();
  run_for(5min);
  EXPECT_THAT(capacity_types(), ElementsAre("on-demand", "on-demand"));
  EXPECT_THAT(aws.instances, SizeIs(2));
}

TEST_F(Launch, AnInterruptibleReservationHasAMarketOfItsOwn) {
  reserve({{"interruptible", "true"}});

  const Machine came = machine(among(label::kCapacityType, "reserved, spot"));

  EXPECT_EQ(aws.sent("CreateFleet").back()["TargetCapacitySpecification.DefaultTargetCapacityType"],
            "reserved-capacity");
  EXPECT_EQ(template_of(came)["LaunchTemplateData.InstanceMarketOptions.MarketType"],
            "interruptible-capacity-reservation");
  EXPECT_EQ(came.labels.get(aws::kInterruptibleLabel), "true");
}

TEST_F(Launch, ACapacityBlockIsLeftFortyMinutesBeforeItEnds) {
  reserve({{"reservationType", "capacity-block"}, {"endDate", format_time(sim.clock.now() + 1h)}});
  run_pods(1, "", "reserved");

  run_for(19min);
  EXPECT_EQ(aws.sent("CreateFleet").back()["TargetCapacitySpecification.DefaultTargetCapacityType"],
            "capacity-block");
  EXPECT_EQ(running_pods(), 1);
  run_for(5min);
  EXPECT_THAT(aws.alive(), IsEmpty());
}

TEST_F(Launch, APartitionOfAPlacementGroupCanBeAskedFor) {
  aws.resources["DescribePlacementGroups"] = {{Labels{{"groupId", "pg-1"},
                                                      {"groupName", "racks"},
                                                      {"state", "available"},
                                                      {"strategy", "partition"},
                                                      {"partitionCount", "3"}}}};
  apply_class("placementGroupSelector: {name: racks}");

  const Machine came = machine(on_demand("m5.large") + among(aws::kPartitionLabel, "'2'"));

  EXPECT_EQ(template_of(came)["LaunchTemplateData.Placement.PartitionNumber"], "2");
  EXPECT_THAT(came.labels,
              IsSupersetOf({Pair(aws::kPlacementGroupLabel, "pg-1"), Pair(aws::kPartitionLabel, "2")}));
}

TEST_F(Launch, AZoneUnderAShiftGetsNoNodes) {
  settings.zonal_shift = true;
  aws.zonal_shifts =
      R"([{"appliedStatus": "APPLIED", "awayFrom": "use1-az1"}, {"appliedStatus": "NOT_APPLIED", "awayFrom": "use1-az2"}])";

  EXPECT_EQ(machine(of_type("m5.large") + among(label::kCapacityType, "spot")).labels.get(label::kZone),
            "us-east-1b");
}

TEST_F(Launch, OneFleetAsksForAsManyInstancesAsItHasNodeClaims) {
  run_pods(4, of_type("c5.large") + among(label::kZone, "us-east-1a"));
  run_for(3min);

  ASSERT_THAT(aws.sent("CreateFleet"), SizeIs(1));
  EXPECT_EQ(aws.sent("CreateFleet")[0][std::string(kCount)], "4");
  for (const NodeClaimRecord& claim : node_claims()) {
    const Labels& tags = aws.instances.at(claim.status.node_name).tags;
    EXPECT_EQ(tags.get("Name"), claim.status.node_name);
    EXPECT_EQ(tags.get("karpenter.sh/nodeclaim"), claim.meta.name);
  }
}

}  // namespace
}  // namespace nodesmith::testing
