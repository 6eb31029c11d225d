#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/text.hpp"
#include "catalog/ec2/catalog.hpp"
#include "catalog/file/export.hpp"
#include "catalog/file/reader.hpp"
#include "catalog/filter.hpp"
#include "catalog/kwok/catalog.hpp"
#include "support/builder.hpp"
#include "support/catalogs.hpp"
#include "support/shared_data.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kSmall = "resources: {cpu: 2, memory: 8Gi}";
constexpr std::string_view kOneOffering = "offerings: [{price: 1, zone: a, capacityType: spot}]";

Catalog read(std::string text, Notices& notices) {
  return kwok::read_catalog(Source::of_text("types.json", std::move(text)), notices);
}

Catalog read(std::string text) {
  Notices notices;
  return read(std::move(text), notices);
}

std::string entry(std::string_view name, std::string_view first = kSmall,
                  std::string_view second = kOneOffering) {
  return concat("- {name: ", name, ", architecture: amd64, operatingSystems: [linux], ", first, ", ", second,
                "}\n");
}

std::vector<std::string> notices_of(std::string text) {
  Notices notices;
  static_cast<void>(read(std::move(text), notices));
  return notice_texts(notices.list());
}

// Offerings without a price are not exported.
void expect_same(const Catalog& actual, const Catalog& expected, double price_tolerance = 0) {
  EXPECT_EQ(actual.free_keys, expected.free_keys);
  EXPECT_EQ(actual.estimated_spot_prices, expected.estimated_spot_prices);
  EXPECT_EQ(actual.default_labels, expected.default_labels);
  ASSERT_EQ(actual.types.size(), expected.types.size());
  for (std::size_t t = 0; t < actual.types.size(); ++t) {
    const InstanceType& a = actual.types[t];
    InstanceType b = expected.types[t];
    std::erase_if(b.offerings, [](const Offering& offering) { return !offering.priced; });
    const auto facts = [](const InstanceType& of) {
      return std::tie(of.name, of.labels, of.capacity, of.allocatable, of.attach_limits);
    };
    ASSERT_TRUE(facts(a) == facts(b)) << a.name;
    ASSERT_EQ(a.offerings.size(), b.offerings.size()) << a.name;
    for (std::size_t o = 0; o < a.offerings.size(); ++o) {
      const auto terms = [o](const InstanceType& of) {
        const Offering& offering = of.offerings[o];
        return std::tie(*offering.requirements, offering.available, offering.reservation_id,
                        offering.reservation_count);
      };
      ASSERT_TRUE(terms(a) == terms(b)) << a.name;
      ASSERT_NEAR(a.offerings[o].price, b.offerings[o].price, price_tolerance) << a.name;
    }
  }
}

TEST(KwokCatalog, TheGeneratedSetIsTheStoredOne) {
  const std::filesystem::path path = shared_data("data/manifests/kwok-instance-types.json");
  NEEDS_SHARED_DATA(path);
  Notices notices;
  expect_same(kwok::generated_catalog(), kwok::read_catalog(Source::of_path(path), notices), 1e-14);
  EXPECT_THAT(notice_texts(notices.list()), IsEmpty());
}

TEST(KwokCatalog, PricesFollowCpuAndMemory) {
  const Catalog catalog = kwok::generated_catalog();
  EXPECT_EQ(catalog.types.size(), 144);
  EXPECT_DOUBLE_EQ(type_named(catalog, "c-1x-amd64-linux").offerings[0].price, 0.0190032385536);
  EXPECT_DOUBLE_EQ(type_named(catalog, "m-256x-arm64-windows").offerings[1].price, 8.599023255552);
}

TEST(CatalogFile, ReadsBothFormsInAnyCaseAndSharesTheirRequirements) {
  const Catalog catalog = read(R"([
    {"name": "g5.4xlarge", "Architecture": "amd64", "operatingSystems": ["linux"],
     "resources": {"cpu": "16", "memory": "64Gi"},
     "offerings": [{"capacityType": "on-demand", "Zone": "a", "price": 1.525},
                   {"Price": 2, "Available": false, "requirements": [
                     {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
                     {"Key": "failure-domain.beta.kubernetes.io/zone", "Operator": "In", "Values": ["a"]}]}]}])");
  const InstanceType& type = catalog.types.at(0);
  EXPECT_EQ(amounts_text(type.allocatable), "cpu=15900m memory=65526Mi pods=110");
  EXPECT_THAT(available_offerings(type), ElementsAre("a on-demand 1.525"));
  EXPECT_EQ(type.offerings.at(0).requirements, type.offerings.at(1).requirements);
}

TEST(CatalogFile, DerivesKwokLabelsFromTheNameAndResources) {
  const auto derived = [](std::string_view name) {
    const Requirements labels =
        read(entry(name, "resources: {cpu: 4000m, memory: 1024Gi}")).types.at(0).labels;
    const auto own = [&](std::string_view key) {
      return label_text(labels, concat("karpenter.kwok.sh/instance-", key));
    };
    return concat(own("family"), ' ', own("size"), ' ', own("cpu"), ' ', own("memory"));
  };
  EXPECT_EQ(derived("m5.2xlarge"), "m5 2xlarge 4 1Ti");
  EXPECT_EQ(derived("c7i-flex.large"), "c7i 4 4 1Ti");
  EXPECT_EQ(derived("c7i.metal-24xl"), "c7i 4 4 1Ti");
  EXPECT_EQ(derived("big"), "b 4 4 1Ti");
}

TEST(CatalogFile, HugePagesComeOutOfMemoryAndAttachLimitsAreNoResource) {
  const InstanceType type = read(entry("m",
                                       "resources: {cpu: 2, memory: 8Gi, hugepages-2Mi: 2Gi, "
                                       "attachable-volumes-csi-ebs.csi.aws.com: 25}"))
                                .types.at(0);
  EXPECT_EQ(amounts_text(type.allocatable), "cpu=1900m hugepages-2Mi=2Gi memory=6134Mi pods=110");
  EXPECT_EQ(amounts_text(type.attach_limits), "ebs.csi.aws.com=25");
}

TEST(CatalogFile, AWellKnownKeyIsFreeOnlyIfNothingDefinesIt) {
  EXPECT_THAT(read(entry("m")).free_keys, ElementsAre(label::kWindowsBuild, label::kRegion));
  EXPECT_THAT(read(entry("m", kSmall, "offerings: [{price: 1}], labels: {topology.kubernetes.io/region: r}"))
                  .free_keys,
              ElementsAre(label::kCapacityType, label::kWindowsBuild, label::kZone));
}

constexpr std::string_view kReserved =
    "offerings: [{price: 1, zone: a, capacityType: on-demand}, {price: 0, zone: a, capacityType: reserved, "
    "ReservationCapacity: 3, "
    "Requirements: [{key: karpenter.kwok.sh/reservation-id, operator: In, values: [r-1]}]}]";

TEST(CatalogFile, AReservationHasItsIdAndCountAndOtherOfferingsHaveNoId) {
  const std::vector<Offering> offerings = read(entry("m", kSmall, kReserved)).types.at(0).offerings;
  EXPECT_EQ(offerings.at(1).reservation_id, "r-1");
  EXPECT_EQ(offerings.at(1).reservation_count, 3);
  EXPECT_EQ(offerings.at(0).reservation_id, "");
  EXPECT_EQ(label_text(*offerings.at(0).requirements, kwok::kReservationIdLabel), "<absent>");
}

TEST(CatalogFile, ALabelOfOneTypeIsMissingOnTheOthers) {
  const Catalog catalog = read(entry("plain") + entry("fast", concat(kSmall, ", labels: {disk: nvme}")));
  EXPECT_EQ(label_text(type_named(catalog, "fast").labels, "disk"), "nvme");
  EXPECT_EQ(label_text(type_named(catalog, "plain").labels, "disk"), "<absent>");
}

TEST(CatalogFile, AnAvailableOfferingNeedsARealPrice) {
  for (const std::string_view price : {"zone: a", "price: null", "price: -1", "price: .inf", "price: .nan",
                                       "price: 1e999", "price: 1e300", "price: low"}) {
    EXPECT_THAT(input_error_of([price] {
                  return read(entry("a") + entry("b", kSmall, concat("offerings: [{", price, "}]")));
                }),
                AllOf(HasSubstr("types.json:2: instance type b"), HasSubstr("offerings[0].")))
        << price;
  }
  EXPECT_FALSE(
      read(entry("m", kSmall, "offerings: [{available: false}]")).types.at(0).offerings.at(0).priced);
}

TEST(CatalogFile, ARepeatedTypeCountsOnceUnlessItDiffers) {
  EXPECT_EQ(read(entry("m") + entry("m")).types.size(), 1);
  EXPECT_THAT(input_error_of([] { return read(entry("m") + entry("m", "resources: {cpu: 4}")); }),
              HasSubstr("a different type of this name is on line 1"));
}

TEST(CatalogFile, RefusesWhatIsNoCatalog) {
  for (const auto& [text, expected] :
       {std::pair<std::string, const char*>{"[]", "holds no instance types"},
        {"[1]", "expected a list of instance types"},
        {"{kind: Pod}", "a Kubernetes object"},
        {"[{name: m, formatVersion: 2}]", "needs a newer nodesmith"},
        {entry("m", concat(kSmall, ", allocatable: {cpu: 3}")), "is more than the 2 under resources"}}) {
    const std::string& copy = text;
    EXPECT_THAT(input_error_of([&copy] { return read(copy); }),
                AllOf(HasSubstr("types.json"), HasSubstr(expected)));
  }
}

TEST(CatalogFile, WarnsOfTyposButNotOfOtherFields) {
  EXPECT_THAT(notices_of(entry("m", kSmall, "comment: hi, offerings: [{price: 1}]")), IsEmpty());
  EXPECT_THAT(notices_of(entry("m", kSmall, "offerings: [{price: 1, Avaliable: false}]")),
              ElementsAre(HasSubstr("did you mean Available?")));
  EXPECT_THAT(notices_of(entry("m", kSmall, "offerings: [{price: 1, capacityType: OnDemand}]")),
              ElementsAre(HasSubstr("did you mean on-demand?")));
  EXPECT_THAT(notices_of(entry("m", kSmall, "offerings: [{price: 1, capacityType: reserved}]")),
              ElementsAre(HasSubstr("without a count")));
}

TEST(CatalogFile, WarnsOfLabelsThatPodsWouldMiss) {
  EXPECT_THAT(notices_of(concat("[{name: m, architecture: x86_64, operatingSystems: [Linux], ", kSmall, ", ",
                                kOneOffering, "}]")),
              ElementsAre(HasSubstr("such as amd64 and arm64"), HasSubstr("did you mean linux?")));
  EXPECT_THAT(notices_of(entry("a") + entry("b", kSmall, "offerings: [{price: 1, zone: a}]")),
              ElementsAre(HasSubstr(
                  "types.json:2: instance type b: offerings[0]: has no karpenter.sh/capacity-type")));
  EXPECT_THAT(input_error_of([] { return read(entry("m", kSmall, "offerings: [{price: 1, zone: 'a '}]")); }),
              HasSubstr("not a valid label value"));
}

TEST(CatalogFile, WarnsOfACapacityRaisedWithoutItsAllocatable) {
  EXPECT_THAT(notices_of(entry("m", concat(kSmall, ", allocatable: {cpu: 1930m, memory: 6903Mi}"))),
              IsEmpty());
  EXPECT_THAT(
      notices_of(entry("m", "resources: {cpu: 2, memory: 16Gi}, allocatable: {cpu: 1930m, memory: 6903Mi}")),
      ElementsAre(HasSubstr("allocatable.memory: pods get only this much of the 16Gi")));
}

TEST(CatalogExport, ReadsBackAsTheSameCatalog) {
  CatalogCache cache;
  const std::vector<Zone> abroad{{"eu-west-1a", "", "eu-west-1"}};
  const std::string awkward =
      entry(R"("a \"b\"")", "resources: {cpu: 1500m, memory: 1G, attachable-volumes-csi-d: 2}", kReserved) +
      entry("tiny", "resources: {cpu: 50m, memory: 1Gi}");
  for (const Catalog& catalog : {aws::embedded_catalog(aws::default_node_class(), abroad, cache),
                                 kwok::generated_catalog(), read(awkward)}) {
    Notices notices;
    const Catalog again = read(export_catalog(catalog), notices);
    expect_same(again, catalog);
    EXPECT_EQ(again.price_note, catalog.price_note);
    EXPECT_THAT(notice_texts(notices.list()), IsEmpty());
  }
}

std::vector<std::string> names_in(const Catalog& catalog) {
  std::vector<std::string> names;
  names.reserve(catalog.types.size());
  for (const InstanceType& type : catalog.types) names.push_back(type.name);
  return names;
}

TEST(CatalogFilter, KeepsTheOfferingsThatPassEveryTest) {
  const Catalog kept =
      filter_catalog(kwok::generated_catalog(),
                     {.names = {"c-*-linux"},
                      .labels = {one_of(label::kArch, {"arm64"}), one_of(label::kZone, {"test-zone-b"})},
                      .least_capacity = resources({{"cpu", "2"}}),
                      .most_price = 0.1});
  EXPECT_THAT(names_in(kept), ElementsAre("c-2x-arm64-linux", "c-4x-arm64-linux"));
  EXPECT_THAT(available_offerings(kept.types.at(1)), ElementsAre("test-zone-b spot 0.076013"));
}

TEST(CatalogFilter, AKeyThatNothingDefinesIsMissingUnlessItIsFree) {
  const Catalog catalog = read(entry("m"));
  EXPECT_THAT(names_in(filter_catalog(catalog, {.labels = {one_of("team", {"a"})}})), IsEmpty());
  EXPECT_THAT(names_in(filter_catalog(catalog, {.labels = {one_of(label::kRegion, {"a"})}})),
              ElementsAre("m"));
}

}  // namespace
}  // namespace nodesmith::testing
