#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "catalog/ec2/catalog.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "catalog/ec2/node_class_reader.hpp"
#include "document/parse.hpp"
#include "support/catalogs.hpp"
#include "support/shared_data.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Catalog& default_catalog() {
  static CatalogCache cache;
  static const Catalog catalog =
      aws::embedded_catalog(aws::default_node_class(), aws::EmbeddedFacts::get().zones(), cache);
  return catalog;
}

aws::NodeClass read_class(std::string_view yaml, Notices& notices) {
  return aws::read_node_class(parse_documents(Source::of_text("class.yaml", std::string(yaml))).at(0).root(),
                              notices);
}

// One type under a NodeClass, on sale in one zone.
InstanceType type_with(std::string_view name, std::string_view spec, std::string_view status = "") {
  Notices notices;
  const auto& all = aws::EmbeddedFacts::get().types();
  const Zone zone{.name = "z"};
  return aws::make_catalog({std::ranges::find(all, name, &aws::TypeFacts::name), 1},
                           read_class(concat("spec: {", spec, "}\nstatus: {", status, "}"), notices),
                           {&zone, 1}, [](std::size_t, const Zone&) { return aws::ZoneListing{true, 1, 1}; })
      .types.at(0);
}

bool launches(std::string_view name, std::string_view spec, std::string_view status = "") {
  return !available_offerings(type_with(name, spec, status)).empty();
}

std::string allocatable(std::string_view name, std::string_view spec, std::string_view resource) {
  return format_amount(resource, type_with(name, spec).allocatable.get(resource));
}

std::string own_label(std::string_view type, std::string_view name) {
  return label_text(type_named(default_catalog(), type).labels, concat("karpenter.k8s.aws/", name));
}

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

TEST(Ec2Catalog, GivesThePublishedAllocatableOfEveryType) {
  const std::filesystem::path path = shared_data("data/ec2/expected-allocatable.csv");
  NEEDS_SHARED_DATA(path);
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> columns = cells_of(line);
  std::size_t rows = 0;
  for (; std::getline(file, line); ++rows) {
    const std::vector<std::string> cells = cells_of(line);
    const InstanceType& type = type_named(default_catalog(), cells.at(0));
    for (std::size_t column = 1; column < columns.size(); ++column) {
      const std::string& name = columns[column];
      // The published table is older than the network limits, and has no pod interfaces for the newest types.
      if (name == "vpc.amazonaws.com/pod-eni" && cells.at(column) == "0") continue;
      // It counts no GPU where the device plugin offers a fraction of one.
      if (name == "nvidia.com/gpu" && type.name.find("6f.") != std::string::npos) continue;
      EXPECT_EQ(type.allocatable.get(name), amount_of(name, Quantity::parse(cells.at(column)).value()))
          << type.name << ' ' << name;
    }
  }
  EXPECT_EQ(rows, 1363);
  EXPECT_EQ(default_catalog().types.size(), rows);
}

TEST(Ec2Catalog, TakesOverheadAndReservationsFromTheNominalSize) {
  const InstanceType& type = type_named(default_catalog(), "m5.large");
  EXPECT_EQ(amounts_text(type.capacity),
            "cpu=2 ephemeral-storage=20Gi memory=7577Mi pods=29 vpc.amazonaws.com/pod-eni=9");
  EXPECT_EQ(amounts_text(type.allocatable),
            "cpu=1930m ephemeral-storage=17Gi memory=6903Mi pods=29 vpc.amazonaws.com/pod-eni=9");
}

TEST(Ec2Catalog, ReadsCategoryAndGenerationFromTheName) {
  for (const auto& [type, expected] : {std::pair{"m5.large", "m 5"},
                                       {"inf2.xlarge", "inf 2"},
                                       {"u-6tb1.112xlarge", "u 1"},
                                       {"u7i-12tb.224xlarge", "u 7"},
                                       {"c7i-flex.large", "c 7"},
                                       {"p6-b200.48xlarge", "p 6"}}) {
    EXPECT_EQ(concat(own_label(type, "instance-category"), ' ', own_label(type, "instance-generation")),
              expected);
  }
  EXPECT_EQ(own_label("c7i-flex.large", "instance-capability-flex"), "true");
  EXPECT_EQ(own_label("c7i.metal-24xl", "instance-size"), "metal-24xl");
}

TEST(Ec2Catalog, TellsAMissingLabelFromAnEmptyOrZeroOne) {
  EXPECT_EQ(own_label("m5.large", "instance-gpu-count"), "<absent>");
  EXPECT_EQ(own_label("g6f.large", "instance-gpu-count"), "0");
  EXPECT_EQ(own_label("m5.metal", "instance-hypervisor"), "");
  EXPECT_EQ(own_label("d3.xlarge", "instance-local-nvme"), "5940");
  EXPECT_EQ(own_label("d2.xlarge", "instance-local-nvme"), "<absent>");
  EXPECT_EQ(own_label("inf2.xlarge", "instance-accelerator-name"), "inferentia2");
}

TEST(Ec2Catalog, AllowsBothTenanciesAndPrefersTheDefault) {
  EXPECT_EQ(own_label("m5.large", "instance-tenancy"), "dedicated,default");
  EXPECT_EQ(default_catalog().default_labels.get("karpenter.k8s.aws/instance-tenancy"), "default");
}

TEST(Ec2Catalog, OffersATypeOnlyInItsZonesWithItsRecordedSpotPrice) {
  EXPECT_THAT(
      available_offerings(type_named(default_catalog(), "inf2.xlarge")),
      ElementsAre("us-east-1a on-demand 0.7582", "us-east-1a spot 0.1298", "us-east-1b on-demand 0.7582",
                  "us-east-1b spot 0.1298", "us-east-1c on-demand 0.7582", "us-east-1c spot 0.1298",
                  "us-east-1f on-demand 0.7582", "us-east-1f spot 0.1298"));
  EXPECT_FALSE(default_catalog().estimated_spot_prices);
  EXPECT_THAT(default_catalog().price_note,
              AllOf(HasSubstr("us-east-1"), HasSubstr("2026-08-06"), HasSubstr("2026-08-11")));
}

TEST(Ec2Catalog, SharesRequirementsAndSellsNothingForFree) {
  std::set<const Requirements*> distinct;
  for (const InstanceType& type : default_catalog().types) {
    for (const Offering& offering : type.offerings) {
      distinct.insert(offering.requirements.get());
      EXPECT_TRUE(!offering.available || (offering.priced && offering.price > 0)) << type.name;
    }
  }
  EXPECT_EQ(distinct.size(), 6 * 2);
}

TEST(Ec2NodeClass, MaxPodsMovesTheMemoryReservationOnlyOnBottlerocket) {
  EXPECT_EQ(allocatable("m5.large", "kubelet: {maxPods: 110}", "pods"), "110");
  EXPECT_EQ(allocatable("m5.large", "kubelet: {maxPods: 110}", "memory"), "6903Mi");
  // 7577 - (255 + 11 * 110) - 100.
  EXPECT_EQ(allocatable("m5.large", "amiFamily: Bottlerocket, kubelet: {maxPods: 110}", "memory"), "6012Mi");
}

TEST(Ec2NodeClass, PodsPerCoreCapsPodsExceptOnBottlerocket) {
  EXPECT_EQ(allocatable("m5.large", "kubelet: {podsPerCore: 4}", "pods"), "8");
  EXPECT_EQ(allocatable("m5.large", "amiFamily: Bottlerocket, kubelet: {podsPerCore: 4}", "pods"), "29");
}

TEST(Ec2NodeClass, AReservationReplacesOnlyItsOwnDefault) {
  const InstanceType type = type_with(
      "m5.large", "kubelet: {kubeReserved: {cpu: 200m, pid: 100}, systemReserved: {cpu: 100m, memory: 3Mi}}");
  EXPECT_EQ(amounts_text(type.allocatable),
            "cpu=1700m ephemeral-storage=17Gi memory=6900Mi pods=29 vpc.amazonaws.com/pod-eni=9");
}

TEST(Ec2NodeClass, OnlyHardEvictionThresholdsCount) {
  EXPECT_EQ(allocatable("m5.large", "kubelet: {evictionHard: {memory.available: 500Mi}}", "memory"),
            "6503Mi");
  EXPECT_EQ(allocatable("m5.large", "kubelet: {evictionHard: {nodefs.available: 25%}}", "ephemeral-storage"),
            "14Gi");
  EXPECT_EQ(allocatable("m5.large", "kubelet: {evictionHard: {nodefs.available: 100%}}", "ephemeral-storage"),
            "19Gi");
  EXPECT_EQ(allocatable("m5.large", "kubelet: {evictionSoft: {memory.available: 1Gi}}", "memory"), "6903Mi");
}

TEST(Ec2NodeClass, ATypeSmallerThanItsReservationsIsNotLaunched) {
  EXPECT_FALSE(launches("t3.micro", "kubelet: {systemReserved: {memory: 1Gi}}"));
  EXPECT_TRUE(launches("t3.medium", "kubelet: {systemReserved: {memory: 1Gi}}"));
}

TEST(Ec2NodeClass, StorageIsThatOfTheVolumeThatHoldsPods) {
  const auto storage = [](std::string_view type, std::string_view spec, std::string_view root = "false") {
    const std::string volumes =
        concat("blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 30Gi}},",
               "{deviceName: /dev/xvdb, ebs: {volumeSize: 40Gi}},",
               "{deviceName: /dev/xvdc, ebs: {volumeSize: 50Gi}, rootVolume: ", root, "},",
               "{deviceName: /dev/xvdd, ebs: {volumeSize: 60Gi}}], ");
    return format_amount("memory", type_with(type, concat(volumes, spec)).capacity.get("ephemeral-storage"));
  };
  EXPECT_EQ(storage("m5.large", "amiFamily: AL2023"), "30Gi");
  EXPECT_EQ(storage("m5.large", "amiFamily: Bottlerocket"), "40Gi");
  EXPECT_EQ(storage("m5.large", "amiFamily: Custom"), "60Gi");
  EXPECT_EQ(storage("m5.large", "amiFamily: Custom", "true"), "50Gi");
  EXPECT_EQ(storage("m5d.large", "instanceStorePolicy: RAID0", "true"), "75G");
  EXPECT_EQ(storage("m5.large", "instanceStorePolicy: RAID0"), "30Gi");
}

TEST(Ec2NodeClass, WindowsHasItsOwnLabelsAndLimitsAndNoArm) {
  constexpr std::string_view kWindows = "amiSelectorTerms: [{alias: windows2022@latest}]";
  const InstanceType type = type_with("m5.large", kWindows);
  EXPECT_EQ(label_text(type.labels, label::kOs), "windows");
  EXPECT_EQ(label_text(type.labels, label::kWindowsBuild), "10.0.20348");
  EXPECT_EQ(amounts_text(type.allocatable),
            "cpu=1930m ephemeral-storage=44Gi memory=6012Mi pods=110 vpc.amazonaws.com/PrivateIPv4Address=9 "
            "vpc.amazonaws.com/pod-eni=9");
  EXPECT_FALSE(launches("m6g.large", kWindows));
}

TEST(Ec2NodeClass, ATypeNeedsAnImage) {
  EXPECT_FALSE(launches("a1.large", "amiSelectorTerms: [{alias: al2023@latest}]"));
  EXPECT_TRUE(launches("a1.large", "amiSelectorTerms: [{alias: al2@latest}]"));
  EXPECT_TRUE(launches("g5g.xlarge", "amiSelectorTerms: [{alias: 'al2023@${VERSION}'}]"));
  EXPECT_FALSE(launches("g5g.xlarge", "amiSelectorTerms: [{alias: al2@latest}]"));

  constexpr std::string_view kOwn = "amiFamily: AL2023, amiSelectorTerms: [{id: ami-1}]";
  constexpr std::string_view kArmOnly =
      "amis: [{requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]}]";
  EXPECT_TRUE(launches("m5.large", kOwn));
  EXPECT_FALSE(launches("m5.large", kOwn, kArmOnly));
  EXPECT_TRUE(launches("m6g.large", kOwn, kArmOnly));
}

TEST(Ec2NodeClass, AnEfaOnlyInterfaceCostsAddressesAndNeedsEfa) {
  constexpr std::string_view kEfa =
      "networkInterfaces: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}, "
      "{networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}]";
  EXPECT_EQ(allocatable("g5.12xlarge", kEfa, "pods"), "688");  // 14 * 49 + 2.
  EXPECT_EQ(allocatable("p5.48xlarge", kEfa, "vpc.amazonaws.com/efa"), "1");
  EXPECT_TRUE(launches("g5.12xlarge", kEfa));
  EXPECT_FALSE(launches("m5.large", kEfa));
}

TEST(Ec2NodeClass, FeaturesRuleOutTypesThatLackThem) {
  EXPECT_FALSE(launches("m5.large", "networkInterfaces: [{deviceIndex: 3}]"));
  EXPECT_FALSE(launches("m5.large", "networkInterfaces: [{networkCardIndex: 1}]"));
  EXPECT_TRUE(launches("p5.48xlarge", "networkInterfaces: [{networkCardIndex: 31, deviceIndex: 1}]"));
  EXPECT_TRUE(launches("m5.large", "connectionTracking: {udpTimeout: 30}"));
  EXPECT_FALSE(launches("m5.metal", "connectionTracking: {udpTimeout: 30}"));
  EXPECT_TRUE(launches("m8i.large", "cpuOptions: {nestedVirtualization: enabled}"));
  EXPECT_FALSE(launches("m5.large", "cpuOptions: {nestedVirtualization: enabled}"));
}

TEST(Ec2NodeClass, ABadFieldIsNamed) {
  for (const auto& [spec, expected] :
       {std::pair{"amiSelectorTerms: [{alias: botlerocket@latest}]", "did you mean bottlerocket?"},
        {"amiFamily: AL2, amiSelectorTerms: [{alias: al2023@latest}]",
         "spec.amiFamily: must be the family of the alias"},
        {"blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100}}]",
         "ebs.volumeSize: expected a size"},
        {"kubelet: {maxPods: '${PODS}'}", "spec.kubelet.maxPods"},
        {"kubelet: {evictionHard: {memory.available: 120%}}", "from 0% to 100%"},
        {"instanceStorePolicy: RAID1", "spec.instanceStorePolicy"}}) {
    const std::string_view text = spec;
    EXPECT_THAT(input_error_of([text] { return type_with("m5.large", text); }),
                AllOf(HasSubstr("class.yaml:1"), HasSubstr(expected)));
  }
}

TEST(Ec2NodeClass, WarnsOfTyposButNotOfOtherKubeletFields) {
  const auto notices_of = [](std::string_view kubelet) {
    Notices notices;
    static_cast<void>(read_class(
        concat("spec: {role: '${CLUSTER_NAME}', amiFamily: AL2023, kubelet: {", kubelet, "}}"), notices));
    return notice_texts(notices.list());
  };
  EXPECT_THAT(notices_of("cpuCFSQuota: false"), IsEmpty());
  EXPECT_THAT(notices_of("maxPod: 20"), ElementsAre(HasSubstr("did you mean maxPods?")));
}

}  // namespace
}  // namespace nodesmith::testing
