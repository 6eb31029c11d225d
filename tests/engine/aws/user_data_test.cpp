#include "providers/aws/launch/user_data.hpp"

#include "cluster/decode.hpp"
#include "world.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::EndsWith;
using ::testing::StartsWith;

std::string user_data_of(std::string_view spec) {
  const Document object = aws::read_json(
      concat(R"({"metadata": {"name": "c", "uid": "1", "resourceVersion": "1"}, "spec": {)", spec, "}}"));
  const aws::Ec2Class node_class(std::make_shared<const CustomRecord>(decode_custom(object.root())), "");
  const aws::ClusterFacts cluster{"https://api", "Q0E=", "10.100.0.0/16", "", "10.100.0.10"};
  const std::string name = "o'shop";
  return aws::user_data({node_class,
                         name,
                         cluster,
                         {{"team", "a"}, {"app", "b"}},
                         {{"gpu", "yes"}, {"new", "", TaintEffect::kNoExecute}},
                         29});
}

TEST(UserData, Al2023GetsANodeConfigAfterTheUsersOwnPart) {
  EXPECT_EQ(
      user_data_of(
          R"("amiFamily": "AL2023", "instanceStorePolicy": "RAID0", "userData": "#!/bin/sh\r\necho a: b",
                            "kubelet": {"kubeReserved": {"cpu": "1"}, "failSwapOn": false})"),
      R"(MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="//"

--//
Content-Type: text/x-shellscript; charset="us-ascii"

#!/bin/sh
echo a: b
--//
Content-Type: application/node.eks.aws

apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: "o'shop"
    apiServerEndpoint: "https://api"
    certificateAuthority: "Q0E="
    cidr: "10.100.0.0/16"
  instance:
    localStorage:
      strategy: RAID0
  kubelet:
    config:
      clusterDNS: ["10.100.0.10"]
      failSwapOn: false
      kubeReserved: {"cpu":"1"}
      maxPods: 29
      registerWithTaints: [{"key":"gpu","effect":"NoSchedule","value":"yes"},{"key":"new","effect":"NoExecute"}]
    flags:
    - "--node-labels=\"app=b,team=a\""

--//--
)");
}

TEST(UserData, TheUsersNodeConfigAndMimePartsAreKept) {
  EXPECT_THAT(user_data_of(R"("userData": "kind: NodeConfig")"),
              HasSubstr("--//\nContent-Type: application/node.eks.aws\n\nkind: NodeConfig\n--//\n"));
  EXPECT_THAT(
      user_data_of(
          R"("userData": "\nMIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary=B\n\n--B\nContent-Type: a\n\none\n--B \nContent-Type: b\n\n--//\n--B--\nrest")"),
      HasSubstr("boundary=\"///\"\n\n--///\nContent-Type: a\n\none\n--///\nContent-Type: "
                "b\n\n--//\n--///\nContent-Type: application/node"));
  EXPECT_THROW(user_data_of(R"("userData": "Content-Type: text/plain\n\nhello")"), InputError);
}

TEST(UserData, Al2RunsTheBootstrapScriptWithQuotedArguments) {
  EXPECT_THAT(
      user_data_of(
          R"("amiFamily": "AL2", "kubelet": {"evictionHard": {"memory.available": "5%"}, "cpuCFSQuota": false, "clusterDNS": ["fd00::a"]})"),
      HasSubstr(
          R"(/etc/eks/bootstrap.sh 'o'\''shop' --apiserver-endpoint 'https://api' --b64-cluster-ca 'Q0E=' \
--ip-family ipv6 \
--dns-cluster-ip 'fd00::a' \
--use-max-pods false \
--kubelet-extra-args '--node-labels="app=b,team=a" --register-with-taints="gpu=yes:NoSchedule,new=:NoExecute" --max-pods=29 --eviction-hard="memory.available<5%" --cpu-cfs-quota=false'
)"));
}

TEST(UserData, BottlerocketsSettingsAreWrittenOverTheUsers) {
  const std::string toml =
      user_data_of(R"("amiSelectorTerms": [{"alias": "bottlerocket@v1.45.0"}], "instanceStorePolicy": "RAID0",
      "kubelet": {"imageGCHighThresholdPercent": 80, "evictionHard": {"memory.available": "5%"}},
      "userData": "[settings]\nmotd = 'hi'\nkubernetes = {max-pods = 5, node-labels = {team = 'z', own = 'y'}, node-taints = {old = ['a:NoSchedule']}}")");

  for (const char* line : {"motd = \"hi\"", "max-pods = 29", "cluster-name = \"o'shop\"",
                           "[settings.kubernetes.node-labels]\napp = \"b\"\nown = \"y\"\nteam = \"a\"",
                           "gpu = [ \"yes:NoSchedule\" ]", "image-gc-high-threshold-percent = \"80\"",
                           "\"memory.available\" = \"5%\"", "\"--dirs\""})
    EXPECT_THAT(toml, HasSubstr(line));
  EXPECT_THAT(toml, Not(HasSubstr("a:NoSchedule")));
}

TEST(UserData, BottlerocketIsGivenNoKubernetesSettingThatItDoesNotHave) {
  const std::string toml = user_data_of(R"("amiFamily": "Bottlerocket", "userData":
      "[settings]\nnew-feature = 1\n[settings.kubernetes]\nregistry-qsp = 5\nreserved-cpus = '0'\nstatic-pods.mine = {enabeld = true, manifest = 'YQ=='}")");

  EXPECT_THAT(toml, AllOf(HasSubstr("new-feature"), HasSubstr("reserved-cpus"), HasSubstr("manifest"),
                          Not(HasSubstr("registry-qsp")), Not(HasSubstr("enabeld"))));
}

TEST(UserData, WindowsRunsTheUsersTextFirstAndCustomIsUntouched) {
  EXPECT_THAT(user_data_of(R"("amiFamily": "Windows2022", "userData": "Write-Host hi")"),
              AllOf(StartsWith("<powershell>\nWrite-Host hi\n& "), HasSubstr("-EKSClusterName 'o''shop'"),
                    EndsWith("-DNSClusterIP '10.100.0.10'\n</powershell>")));
  EXPECT_EQ(user_data_of(R"("amiFamily": "Custom", "userData": " a\r\n")"), " a\r\n");
}

}  // namespace
}  // namespace nodesmith::testing
