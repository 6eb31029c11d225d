#include "providers/aws/live/context.hpp"
#include "world.hpp"

namespace nodesmith::testing {
namespace {

using enum InjectedFault::Kind;
using ::testing::StartsWith;

std::vector<std::string> ids_in(Field list) {
  std::vector<std::string> ids;
  for (const Field entry : list.items()) ids.push_back(aws::text_of(entry["id"]));
  return ids;
}

class NodeClass : public ::testing::Test, public AwsWorld {
 protected:
  void resolve(std::string_view spec = "") {
    apply_class(spec);
    is_running() ? run_for(3s) : start_provider();
  }
  void deny(const std::string& action) {
    aws.fault = [=](const AwsRequest& request) {
      return request.action == action
                 ? InjectedFault{kRefused, "UnauthorizedOperation",
                                 "Not authorized. Encoded authorization failure message: x"}
                 : InjectedFault();
    };
  }
  void run_one_node() {
    apply_class();
    apply_pool();
    apply_pods(1);
    start();
    run_for(3min);
    ASSERT_THAT(node_claims(), SizeIs(1));
  }
  std::string drift() { return provider().drift(node_claims().at(0)); }
};

TEST_F(NodeClass, ItsStatusListsWhatItsSelectorsMatch) {
  aws.resources["DescribeSubnets"][2].fields["availableIpAddressCount"] = "5000";

  resolve("subnetSelectorTerms: [{id: subnet-a}, {tags: {discovery: '*'}}]");

  EXPECT_EQ(condition("Ready"), "True");
  EXPECT_THAT(ids_in(node_class()["status"]["subnets"]), ElementsAre("subnet-c", "subnet-a", "subnet-b"));
  EXPECT_THAT(ids_in(node_class()["status"]["securityGroups"]), ElementsAre("sg-1"));
  EXPECT_THAT(ids_in(node_class()["status"]["amis"]), ElementsAre("ami-arm", "ami-gpu", "ami-x86"));
  EXPECT_EQ(aws.profiles.at(aws::text_of(node_class()["status"]["instanceProfile"])).get("Role"), "node");
  EXPECT_THAT(log.errors, IsEmpty());
}

TEST_F(NodeClass, AtRestItIsNotWrittenAndKeepsItsCatalog) {
  resolve();
  const auto catalog = provider().catalog("default");
  const std::int64_t version = sim.state().node_classes.find("default")->meta.version;

  run_for(2h);

  EXPECT_EQ(sim.state().node_classes.find("default")->meta.version, version);
  EXPECT_EQ(provider().catalog("default"), catalog);
}

TEST_F(NodeClass, OfImagesForTheSameTypesTheNewestThatIsNotDeprecatedWins) {
  for (const char* month : {"2", "3", "4"})
    aws.add_image(concat("ami-", month), "x86_64", concat("2025-0", month, "-01T00:00:00.000Z"),
                  {{"os", "own"}});
  aws.resources["DescribeImages"].back().fields["deprecationTime"] = "2025-12-01T00:00:00.000Z";
  aws.add_image("ami-mac", "x86_64_mac", "2025-12-01T00:00:00.000Z", {{"os", "own"}});

  resolve(
      "amiFamily: Custom, amiSelectorTerms: [{tags: {os: own}}, {name: name-of-ami-a*}, {ssmParameter: "
      "/absent}]");

  EXPECT_THAT(ids_in(node_class()["status"]["amis"]), ElementsAre("ami-arm", "ami-3"));
  EXPECT_THAT(aws.sent("DescribeImages").at(1).list("Owner"), ElementsAre("self", "amazon"));
}

TEST_F(NodeClass, EachAliasReadsItsFamilysParameters) {
  for (const auto& [alias, parameter] : aws::Pairs{
           {"al2023@v20260101",
            "eks/optimized-ami/1.32/amazon-linux-2023/x86_64/standard/"
            "amazon-eks-node-al2023-x86_64-standard-1.32-v20260101"},
           {"al2@v20250101", "eks/optimized-ami/1.32/amazon-linux-2-gpu/amazon-eks-gpu-node-1.32-v20250101"},
           {"bottlerocket@v1.50.0", "bottlerocket/aws-k8s-1.32/x86_64/1.50.0"},
           {"windows2022@latest",
            "ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.32"}}) {
    aws.parameters = {{concat("/aws/service/", parameter, "/image_id"), "ami-x86"}};

    resolve(concat("amiSelectorTerms: [{alias: ", alias, "}]"));

    EXPECT_EQ(condition("Ready"), "True") << alias;
    EXPECT_THAT(ids_in(node_class()["status"]["amis"]), Contains("ami-x86")) << alias;
  }
}

TEST_F(NodeClass, WhatIsWrongWithItIsSaidInOneCondition) {
  struct BadClass {
    std::string spec;
    std::string type;
    std::string expected;
  };
  const std::vector<BadClass> cases{
      {"subnetSelectorTerms: [{tags: {discovery: other}}]", "SubnetsReady",
       "False SubnetsNotFound: spec.subnetSelectorTerms match no subnet in us-east-1"},
      {"subnetSelectorTerms: [{}]", "SubnetsReady",
       "False InvalidSpec: spec.subnetSelectorTerms[0]: is empty"},
      {"securityGroupSelectorTerms: [{id: sg-9}]", "SecurityGroupsReady", "False SecurityGroupsNotFound"},
      {"amiSelectorTerms: [{alias: ubuntu@latest}]", "AMIsReady",
       "False UnsupportedAlias: spec.amiSelectorTerms[0].alias: \"ubuntu@latest\" is not a known alias"},
      {"amiSelectorTerms: [{alias: al2023@v1}]", "AMIsReady",
       "False AMINotFound: the alias al2023@v1 has no AMI for Kubernetes 1.32"},
      {"amiSelectorTerms: [{alias: windows2025@latest}]", "AMIsReady", "False UnsupportedAlias"},
      {"role: missing", "InstanceProfileReady",
       "False ResolutionFailed: iam:AddRoleToInstanceProfile failed: NoSuchEntity"},
      {"placementGroupSelector: {name: absent}", "PlacementGroupReady", "False PlacementGroupNotFound"},
      {"tags: {karpenter.sh/nodepool: a}", "ValidationSucceeded", "False TagValidationFailed"},
      {"kubelet: {maxPods: vcpus * 10}", "ValidationSucceeded", "False KubeletExpressionsDisabled"},
      {"kubelet: {evictionSoft: {memory.available: 5%}}", "ValidationSucceeded",
       "False InvalidKubeletConfiguration"},
      {"amiFamily: AL2, amiSelectorTerms: [{id: ami-x86}], kubelet: {failSwapOn: false}",
       "ValidationSucceeded", "False UnsupportedKubeletConfiguration"},
      {"amiFamily: Bottlerocket, amiSelectorTerms: [{id: ami-x86}], userData: 'a = SECRET'",
       "ValidationSucceeded", "False InvalidSpec: spec.userData: is not valid TOML, at line 1"},
      {"userData: " + std::string(16000, 'x'), "ValidationSucceeded", "False UserDataSizeLimitExceeded"}};
  for (const auto& [spec, type, expected] : cases) {
    resolve(spec);

    EXPECT_THAT(condition(type), StartsWith(expected));
    EXPECT_THAT(condition("Ready"), StartsWith("False"));
    resolve();
    EXPECT_EQ(condition("Ready"), "True") << "after " << expected;
  }
}

TEST_F(NodeClass, ADeniedLookupIsNamedInItsConditionAndLoggedOnce) {
  deny("DescribeSubnets");
  resolve();
  run_for(10min);

  EXPECT_EQ(condition("SubnetsReady"),
            "False AccessDenied: the IAM policy does not allow ec2:DescribeSubnets: Not authorized.");
  EXPECT_THAT(log.errors, ElementsAre(HasSubstr("does not allow ec2:DescribeSubnets")));
}

TEST_F(NodeClass, ADeniedLaunchIsFoundByADryRun) {
  for (const char* action : {"CreateLaunchTemplate", "CreateFleet", "RunInstances"}) {
    deny(action);
    resolve(concat("tags: {try: ", action, "}"));

    EXPECT_THAT(condition("ValidationSucceeded"), StartsWith(concat("False ", action, "AuthCheckFailed")));
  }
  aws.fault = nullptr;
  run_for(1min);
  EXPECT_EQ(condition("Ready"), "True");
  EXPECT_THAT(aws.instances, IsEmpty());
}

TEST_F(NodeClass, AnOutageLeavesItsStatusAsItWas) {
  resolve();
  aws.fault = [](const AwsRequest&) { return InjectedFault{kRefused, "InternalError"}; };

  run_for(2h);

  EXPECT_EQ(condition("Ready"), "True");
  EXPECT_THAT(ids_in(node_class()["status"]["amis"]), SizeIs(3));
}

TEST_F(NodeClass, ADryRunChangesNothingAnywhere) {
  core.dry_run = true;
  resolve();
  run_for(1h);

  EXPECT_EQ(condition("Ready"), "absent");
  for (const AwsRequest& request : aws.requests)
    EXPECT_THAT(request.action, ::testing::MatchesRegex("(Describe|Get|/v1).*"));
}

TEST_F(NodeClass, PricesAreTheAccountsAndFallBackOnTheEmbeddedOnes) {
  aws.price_factor = 2;
  deny("GetProducts");
  resolve();
  EXPECT_DOUBLE_EQ(type("m5.large").offerings.at(0).price, 0.096);
  EXPECT_DOUBLE_EQ(type("m5.large").offerings.at(1).price, 0.0768);

  aws.fault = nullptr;
  run_for(12h + 1min);
  EXPECT_DOUBLE_EQ(type("m5.large").offerings.at(0).price, 0.192);
}

TEST_F(NodeClass, ItGoesOnlyAfterItsNodeClaimsAndTakesItsProfileAndTemplatesWithIt) {
  aws.profiles["foreign"] = {{"Path", "/"}};
  run_one_node();

  sim.server.remove(ObjectRef::to(Kind::kNodeClass, sim.state().node_classes.find("default")->meta));
  run_for(1min);
  EXPECT_THAT(events, Contains("WaitingOnNodeClaimTermination"));
  EXPECT_EQ(sim.state().node_classes.size(), 1);

  apply_pods(0);
  sim.server.remove(ObjectRef::to(Kind::kNodeClaim, node_claims().at(0).meta));
  run_for(2min);
  EXPECT_EQ(sim.state().node_classes.size(), 0);
  EXPECT_THAT(aws.profiles, ElementsAre(Pair("foreign", ::testing::_)));
  EXPECT_THAT(aws.templates, IsEmpty());
}

TEST_F(NodeClass, ANewRoleGetsANewProfileAndTheOldOneGoesAfterAnHour) {
  resolve();
  resolve("role: path/to/other");
  EXPECT_THAT(aws.profiles, SizeIs(2));

  run_for(2h);

  ASSERT_THAT(aws.profiles, SizeIs(1));
  EXPECT_EQ(aws.profiles.begin()->second.get("Role"), "other");
}

TEST_F(NodeClass, EachKindOfChangeDriftsItsNodesForItsOwnReason) {
  run_one_node();
  start_provider();
  run_for(61s);
  aws.resources["DescribeSecurityGroups"].push_back({Labels{{"groupId", "sg-2"}}});
  aws.resources["DescribeSubnets"].push_back(
      {Labels{{"subnetId", "subnet-d"}, {"availabilityZone", "us-east-1a"}}});
  aws.resources["DescribePlacementGroups"].push_back(
      {Labels{{"groupId", "pg-1"}, {"groupName", "g"}, {"state", "available"}}});

  for (const auto& [spec, reason] :
       aws::Pairs{{"amiFamily: AL2023, ipPrefixCount: 1, securityGroupSelectorTerms: [{id: sg-1}]", ""},
                  {"subnetSelectorTerms: [{id: subnet-absent}]", ""},
                  {"userData: echo", "NodeClassDrift"},
                  {"amiFamily: AL2023, amiSelectorTerms: [{id: ami-gpu}]", "AMIDrift"},
                  {"securityGroupSelectorTerms: [{id: sg-1}, {id: sg-2}]", "SecurityGroupDrift"},
                  {"subnetSelectorTerms: [{id: subnet-d}]", "SubnetDrift"}}) {
    resolve(spec);
    EXPECT_EQ(drift(), reason) << spec;
  }
}

TEST_F(NodeClass, TakingOverFromKarpenterKeepsItsProfileAndDriftsOnlyWhatItWould) {
  aws.profiles["shop_123"] = {{"Role", "node"}};
  apply_class();
  const auto hashed = [](std::string_view hash) {
    return concat(R"("annotations": {")", annotation::kClassHash, R"(": ")", hash, R"(", ")",
                  annotation::kClassHashVersion, R"(": "v6"})");
  };
  sim.server.patch(Kind::kNodeClass, sim.state().node_classes.find("default")->meta,
                   concat(R"({"status": {"instanceProfile": "shop_123"}, "metadata": {)", hashed("1"), "}}"));
  for (const char* hash : {"1", "2"}) {
    sim.apply(concat(
        "{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: c", hash, ", ", hashed(hash),
        "}, spec: {nodeClassRef: {name: default}}, status: {providerID: 'aws:///us-east-1a/i-", hash, "'}}"));
  }

  start_provider();

  EXPECT_THAT(aws.profiles, ElementsAre(Pair("shop_123", ::testing::_)));
  EXPECT_EQ(provider().drift(node_claims().at(0)), "");
  EXPECT_EQ(provider().drift(node_claims().at(1)), "NodeClassDrift");
}

class TakeOver : public NodeClass {
 protected:
  // Karpenter has resolved the alias and launched a node. Then a newer image is released.
  TakeOver() {
    run_one_node();
    crash();
    const std::string note =
        concat(R"({"metadata": {"annotations": {")", annotation::kClassHashVersion, R"(": "v6"}}})");
    sim.server.patch(Kind::kNodeClass, sim.state().node_classes.find("default")->meta, note);
    for (auto& [name, id] : aws.parameters) {
      aws.add_image(id + "-new", id == "ami-arm" ? "arm64" : "x86_64", "2026-02-01T00:00:00.000Z");
      id += "-new";
    }
    start_provider();
  }
};

TEST_F(TakeOver, ANewerLatestImageDriftsNothingForADayAlsoAcrossARestart) {
  run_for(1h);
  start_provider();
  run_for(22h);
  EXPECT_EQ(drift(), "");

  run_for(2h);
  EXPECT_EQ(drift(), "AMIDrift");
}

TEST_F(TakeOver, AnImageThatIsDeprecatedIsNotKept) {
  ASSERT_EQ(drift(), "");

  aws.resources["DescribeImages"][0].fields["deprecationTime"] = format_time(sim.clock.now());
  run_for(3min);

  EXPECT_EQ(drift(), "AMIDrift");
}

TEST_F(NodeClass, UnderAPolicyThatListsNoProfilesItStillGoesWithItsOwn) {
  aws.fault = [](const AwsRequest& request) {
    return request.action == "ListInstanceProfiles" ? InjectedFault{kRefused, "AccessDenied"}
                                                    : InjectedFault();
  };
  resolve();

  sim.server.remove(ObjectRef::to(Kind::kNodeClass, sim.state().node_classes.find("default")->meta));
  run_for(1min);

  EXPECT_EQ(sim.state().node_classes.size(), 0);
  EXPECT_THAT(aws.profiles, IsEmpty());
}

TEST_F(NodeClass, AMisspeltBottlerocketSettingIsNamedInTheDryRunsLogAndThenInAnEvent) {
  const auto warning = HasSubstr("settings.kubernetes.registry-qsp; did you mean registry-qps?");
  core.dry_run = true;
  resolve(
      "amiFamily: Bottlerocket, amiSelectorTerms: [{id: ami-x86}], userData: "
      "'settings.kubernetes.registry-qsp = 5'");
  run_for(5min);
  EXPECT_THAT(log.errors, ElementsAre(warning));
  EXPECT_THAT(events, IsEmpty());

  core.dry_run = false;
  start_provider();
  EXPECT_THAT(events, ElementsAre("UnknownSettings"));
  EXPECT_EQ(condition("Ready"), "True");
}

TEST_F(NodeClass, InChinaWithoutAPriceListSpotPricesInYuanAreNotSetAgainstDollars) {
  variables["AWS_REGION"] = "cn-north-1";
  settings.isolated_vpc = true;
  aws.price_factor = 10;

  resolve();

  EXPECT_DOUBLE_EQ(type("m5.large").offerings.at(0).price, 0.096);
  EXPECT_LT(type("m5.large").offerings.at(1).price, 0.096);
  EXPECT_TRUE(provider().catalog("default")->estimated_spot_prices);
}

TEST_F(NodeClass, TheLogSaysWhenEmbeddedPricesStandIn) {
  const auto remark = HasSubstr("without the region's price list");
  resolve();
  EXPECT_THAT(log.lines, Not(Contains(remark)));

  variables["AWS_REGION"] = "us-gov-west-1";
  start_provider();
  EXPECT_THAT(log.lines, Contains(AllOf(remark, HasSubstr("us-east-1"))).Times(1));
}

TEST_F(NodeClass, InAnIsolatedRegionTemplatesHaveNoIpv6MetadataOption) {
  for (const auto& [region, value] : aws::Pairs{{"us-isob-east-1", ""}, {"eusc-de-east-1", "disabled"}}) {
    variables["AWS_REGION"] = region;
    crash();

    resolve();

    EXPECT_EQ(aws.sent("CreateLaunchTemplate").back()["LaunchTemplateData.MetadataOptions.HttpProtocolIpv6"],
              value);
  }
}

}  // namespace
}  // namespace nodesmith::testing
