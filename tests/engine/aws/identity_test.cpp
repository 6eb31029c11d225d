#include "providers/aws/live/context.hpp"
#include "world.hpp"

namespace nodesmith::testing {
namespace {

using enum InjectedFault::Kind;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

constexpr std::string_view kIssuerPath = "/.well-known/openid-configuration";

std::string pem(std::string_view body, std::string_view line_end = "\n") {
  return concat("-----BEGIN CERTIFICATE-----", line_end, body, line_end, "-----END CERTIFICATE-----",
                line_end);
}

// The account has an instance in the name of `shop`, which no claim of our cluster holds.
class Account : public AwsWorld {
 public:
  Account() {
    aws.cluster_authority = pem("SHOP") + pem("NEXT");
    settings.api_server.url = "https://127.0.0.1:6443";
    aws.instances["i-1"] = {.id = "i-1", .tags = shop_tags(), .launched = sim.clock.now() + 1s};
  }

  void deny_eks(const std::string& code = "AccessDeniedException") {
    settings.cluster_endpoint = "https://given.example.com";
    settings.cluster_ca_bundle = net::to_base64(aws.cluster_authority);
    aws.fault = [code](const AwsRequest& request) {
      return request.action == "DescribeCluster" ? InjectedFault{kRefused, code, "no"} : InjectedFault();
    };
  }
  void set_issuer(std::string_view id) {
    api_documents[kIssuerPath] = concat(R"({"issuer": "https://oidc.example.com/id/)", id, R"("})");
  }
  void run(int pods = 1, Duration span = 5min) {
    apply_class(settings.cluster_endpoint.empty() ? "" : "amiFamily: AL2, amiSelectorTerms: [{id: ami-x86}]");
    apply_pool();
    apply_pods(pods);
    start();
    run_for(span);
  }
  // As Karpenter leaves one, or as a backup of it is restored.
  void add_node_claim_of(const std::string& id) {
    sim.apply(
        concat("{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: old, finalizers: "
               "[karpenter.sh/termination]}, spec: {nodeClassRef: {name: default}}, "
               "status: {providerID: 'aws:///us-east-1a/",
               id, "'}}"));
  }
  void delete_node_claims() {
    for (const NodeClaimRecord& claim : node_claims())
      sim.server.remove(ObjectRef::to(Kind::kNodeClaim, claim.meta));
  }
  [[nodiscard]] bool is_alive(const std::string& id = "i-1") const { return aws.instances.at(id).is_alive(); }
};

struct Case {
  std::string name;
  std::function<void(Account&)> arrange;
  std::string words;
};

TEST(Identity, UnlessTheApiServerIsShownToBeTheNamedClusterNothingStartsOrChanges) {
  const std::vector<Case> cases{
      {"another authority", [](Account& it) { it.settings.api_server.authority = pem("OTHER"); },
       "another certificate authority"},
      {"a bundle that also trusts another",
       [](Account& it) { it.settings.api_server.authority = pem("SHOP") + pem("OTHER"); },
       "another certificate authority"},
      {"no verification", [](Account&) {}, "behind a proxy give --cluster-uid"},
      {"a dry run", [](Account& it) { it.core.dry_run = true; }, "check the kubeconfig"},
      {"endpoint and authority given as flags",
       [](Account& it) {
         it.settings.cluster_endpoint = it.settings.api_server.url;
         it.settings.cluster_ca_bundle = net::to_base64(it.settings.api_server.authority = pem("OTHER"));
       },
       "another certificate authority"},
      {"EKS is denied", [](Account& it) { it.deny_eks(); }, "does not allow eks:DescribeCluster"},
      {"EKS fails", [](Account& it) { it.deny_eks("InternalError"); }, "give --cluster-uid"},
      {"not in EKS", [](Account& it) { it.deny_eks("ResourceNotFoundException"); }, "give --cluster-uid"},
      {"the uid of another cluster",
       [](Account& it) {
         it.deny_eks();
         it.settings.cluster_uid = "uid-of-prod";
       },
       "another uid than --cluster-uid"},
      {"the right uid with another cluster's name",
       [](Account& it) {
         it.set_issuer("STAGING");
         it.settings.cluster_uid = "uid-of-shop";
       },
       "check the kubeconfig and --cluster-name"},
      {"no uid to be read",
       [](Account& it) {
         it.settings.api_server.authority = pem("SHOP");
         it.api_documents.erase(kSystemNamespace);
       },
       "kube-system cannot be read"}};
  for (const auto& [name, arrange, words] : cases) {
    SCOPED_TRACE(name);
    Account account;
    arrange(account);

    account.run();

    EXPECT_THAT(
        account.connect_error,
        AllOf(StartsWith("cannot show that the API server at https://127.0.0.1:6443 is the cluster shop"),
              HasSubstr(words), Not(HasSubstr("uid-of-shop"))));
    std::set<std::string> actions;
    for (const AwsRequest& request : account.aws.requests) actions.insert(request.action);
    EXPECT_THAT(actions, Each(MatchesRegex("(Describe|Get|/v1).*")));
  }
}

TEST(Identity, WhereEksConfirmsTheNameWhatKarpenterLeakedIsCollected) {
  const std::vector<Case> cases{
      {"its authority", [](Account& it) { it.settings.api_server.authority = pem("SH\r\nOP", "\r\n"); }},
      {"its endpoint", [](Account& it) { it.settings.api_server.url = "https://SHOP.example.com:443"; }},
      {"its issuer, through a proxy", [](Account& it) { it.set_issuer("SHOP"); }}};
  for (const Case& one : cases) {
    SCOPED_TRACE(one.name);
    Account account;
    one.arrange(account);

    account.run();

    EXPECT_EQ(account.running_pods(), 1) << account.connect_error;
    EXPECT_FALSE(account.is_alive());
  }
}

class Confirmed : public ::testing::Test, public Account {
 protected:
  Confirmed() { settings.api_server.authority = pem("SHOP"); }
};

TEST_F(Confirmed, NothingIsCollectedWhileNoNodeClassExists) {
  start();
  run_for(10min);
  EXPECT_TRUE(is_alive());

  apply_class();
  run_for(5min);
  EXPECT_FALSE(is_alive());
}

TEST_F(Confirmed, InstancesOfAnEarlierClusterOfThatNameAreLeftAndReportedOnce) {
  aws.instances["i-2"] = {.id = "i-2", .tags = shop_tags(), .launched = sim.clock.now()};
  run_for(1h);
  become_cluster("uid-of-the-new-shop");
  add_node_claim_of("i-2");
  delete_node_claims();

  run(0, 20min);

  EXPECT_THAT(node_claims(), IsEmpty());
  EXPECT_THAT(aws.sent("TerminateInstances"), IsEmpty());
  EXPECT_THAT(log.errors,
              Contains(AllOf(HasSubstr("not shown to be this cluster's"), HasSubstr("/i-1"))).Times(1));
}

TEST_F(Confirmed, NorIsOneOursForHavingBeenStoppedAndStartedSince) {
  run_for(1h);
  become_cluster("uid-of-the-new-shop");
  aws.instances.at("i-1").restarted = sim.clock.now() + 1s;

  run(0, 20min);

  EXPECT_THAT(aws.sent("TerminateInstances"), IsEmpty());
}

// A backup tool restores the annotations, but not the status.
TEST_F(Confirmed, ARestoredNodeClaimDoesNotAdoptTheInstanceOfAnotherCluster) {
  const std::string token = "0123456789ab-0123456789abcdef0123456789abcdef";
  aws.instances.at("i-1").tags[annotation::kLaunchToken] = token;
  run(0, 10s);

  sim.apply(concat(
      "{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: restored, labels: "
      "{karpenter.sh/nodepool: pool}, annotations: {nodesmith.io/instance-id: i-1, "
      "nodesmith.io/launch-token: ",
      token, "}}, spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}"));
  run_for(1min);

  EXPECT_THAT(node_claims(), IsEmpty());
  EXPECT_TRUE(is_alive());
}

TEST_F(Confirmed, NothingChangesOnceAnotherClusterAnswersAtTheSameAddress) {
  run();
  ASSERT_THAT(aws.alive(), SizeIs(1));
  aws.requests.clear();

  become_cluster("uid-of-staging");
  aws.instances["i-2"] = {.id = "i-2", .tags = shop_tags(), .launched = sim.clock.now()};
  delete_node_claims();
  apply_pods(8);
  run_for(30min);

  std::set<std::string> actions;
  for (const AwsRequest& request : aws.requests) actions.insert(request.action);
  EXPECT_THAT(actions, Each(MatchesRegex("(Describe|Get|List|/v1).*")));
  EXPECT_THAT(log.errors, Contains(HasSubstr("another cluster answers there now")));
}

// EKS says nothing, so a second cluster may have the name.
class Vouched : public ::testing::Test, public Account {
 protected:
  Vouched() {
    deny_eks("ResourceNotFoundException");
    settings.cluster_uid = "uid-of-shop";
  }
};

TEST_F(Vouched, OnlyInstancesThatWereLaunchedForThisClusterAreCollected) {
  run();
  ASSERT_EQ(running_pods(), 1) << connect_error;
  FakeInstance leaked = aws.instances.at(node_claims().at(0).status.node_name);
  leaked.id = "i-leaked";
  aws.instances[leaked.id] = leaked;
  leaked.id = "i-namesake";
  leaked.tags[annotation::kLaunchToken] = "0123456789ab-0123456789abcdef0123456789abcdef";
  aws.instances[leaked.id] = leaked;

  run_for(10min);

  EXPECT_FALSE(is_alive("i-leaked"));
  EXPECT_TRUE(is_alive("i-namesake"));
  EXPECT_TRUE(is_alive("i-1"));
}

TEST_F(Vouched, ANodeClaimThatKarpenterLaunchedTakesItsInstanceWithIt) {
  add_node_claim_of("i-1");
  delete_node_claims();

  run(0);

  EXPECT_FALSE(is_alive());
}

TEST_F(Vouched, ANodeClaimThatWasRestoredFromANamesakeDoesNot) {
  run_for(1h);
  add_node_claim_of("i-1");
  delete_node_claims();

  run(0);

  EXPECT_THAT(node_claims(), IsEmpty());
  EXPECT_TRUE(is_alive());
}

TEST_F(Vouched, ANamesakesTemplatesAndProfilesStayAndOurOwnGo) {
  aws.profiles["shop_1"] = {{"Path", "/karpenter/us-east-1/shop/uid-of-its-class/"}};
  aws.templates["karpenter.k8s.aws/1"].fields = {{"TagSpecification.1.Tag.1.Key", "eks:eks-cluster-name"},
                                                 {"TagSpecification.1.Tag.1.Value", "shop"}};
  settings.validate_by_dry_run = false;
  run();
  ASSERT_THAT(aws.templates, SizeIs(2));

  start();
  run_for(2h);

  EXPECT_THAT(aws.templates, ElementsAre(Pair("karpenter.k8s.aws/1", ::testing::_)));
  EXPECT_THAT(aws.profiles, Contains(Pair("shop_1", ::testing::_)));
}

}  // namespace
}  // namespace nodesmith::testing
