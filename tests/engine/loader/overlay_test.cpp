#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "inputs.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kFamily = "karpenter.kwok.sh/instance-family";

std::string overlay(std::string_view name, std::string_view spec, std::string_view requirements = "") {
  return object("karpenter.sh/v1alpha1", "NodeOverlay", name,
                concat("spec: {", spec, ", requirements: [", requirements, "]}"));
}

LoadedProblem with(const std::string& objects) { return load_text(pool("p", kKwokRef) + objects, kTwoTypes); }

// Without overlays: 1, 2, 4, 4.
std::vector<double> prices(const LoadedProblem& loaded, std::string_view pool_name = "p") {
  std::vector<double> all;
  for (const InstanceType& type : pool_named(loaded, pool_name).catalog->types) {
    for (const Offering& offering : type.offerings) all.push_back(offering.price);
  }
  return all;
}

TEST(Overlay, ReplacesOrAdjustsPricesDownToZero) {
  EXPECT_THAT(prices(with(overlay("o", "price: '0.5'"))), ElementsAre(0.5, 0.5, 0.5, 0.5));
  EXPECT_THAT(prices(with(overlay("o", "priceAdjustment: +0.5"))), ElementsAre(1.5, 2.5, 4.5, 4.5));
  EXPECT_THAT(prices(with(overlay("o", "priceAdjustment: '-3'"))), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(prices(with(overlay("o", "priceAdjustment: -25%"))), ElementsAre(0.75, 1.5, 3, 3));
}

TEST(Overlay, APriceReachesOfferingsAndACapacityWholeTypes) {
  const LoadedProblem loaded = with(overlay(
      "o", "price: '9', capacity: {example.com/fuse: 3, hugepages-2Mi: 1Gi, attachable-volumes-csi-d: 5}",
      concat(among(kFamily, "c"), ',', among(label::kZone, "b"))));
  const Catalog& catalog = *pool_named(loaded, "p").catalog;
  EXPECT_THAT(prices(loaded), ElementsAre(1, 9, 4, 4));
  EXPECT_EQ(amounts_text(type_named(catalog, "c.large").allocatable),
            "cpu=1900m example.com/fuse=3 hugepages-2Mi=1Gi memory=3062Mi pods=110");
  EXPECT_EQ(amounts_text(type_named(catalog, "c.large").attach_limits), "d=5");
  EXPECT_EQ(amounts_text(type_named(catalog, "m.large").allocatable), "cpu=1900m memory=8182Mi pods=110");
  EXPECT_THAT(catalog.price_note, HasSubstr("NodeOverlays"));
}

TEST(Overlay, TheHeavierWinsAndAdjustmentsDoNotStack) {
  const LoadedProblem loaded =
      with(overlay("light", "priceAdjustment: +100%, capacity: {x.io/a: 1, x.io/b: 1}") +
           overlay("heavy", "weight: 5, priceAdjustment: -50%, capacity: {x.io/a: 2}", among(kFamily, "c")));
  EXPECT_THAT(prices(loaded), ElementsAre(0.5, 1, 8, 8));
  EXPECT_THAT(amounts_text(type_named(*pool_named(loaded, "p").catalog, "c.large").capacity),
              HasSubstr("x.io/a=2 x.io/b=1"));
  EXPECT_THAT(said(loaded), IsEmpty());
}

TEST(Overlay, AConflictDropsTheLaterOneForEveryPool) {
  const LoadedProblem loaded =
      with(pool("q", kKwokRef) + overlay("a", "price: '7'") +
           overlay("b", "price: '9'", concat(among(kFamily, "c"), ',', among(label::kNodePool, "q"))));
  EXPECT_THAT(prices(loaded, "p"), ElementsAre(1, 2, 4, 4));
  EXPECT_THAT(prices(loaded, "q"), ElementsAre(9, 9, 4, 4));
  EXPECT_THAT(said(loaded),
              ElementsAre(HasSubstr("NodeOverlay a: is ignored, since NodeOverlay b has the same weight")));
}

TEST(Overlay, DifferentOfferingsConflictOnACapacityButNotOnAPrice) {
  const auto both = [](std::string_view spec) {
    return said(
        with(overlay("a", spec, among(label::kZone, "a")) + overlay("b", spec, among(label::kZone, "b"))));
  };
  EXPECT_THAT(both("price: '1'"), IsEmpty());
  EXPECT_THAT(both("capacity: {x.io/a: 1}"), ElementsAre(HasSubstr("sets x.io/a of c.large too")));
}

TEST(Overlay, SeesAPoolsLabelsButNotItsRequirements) {
  const LoadedProblem loaded =
      with(pool("labelled", kKwokRef, "", "team: a") + pool("twin", kKwokRef, "", "team: a") +
           pool("requiring", kKwokRef, among("team", "a")) + overlay("o", "price: '9'", among("team", "a")));
  EXPECT_THAT(prices(loaded, "labelled"), ElementsAre(9, 9, 9, 9));
  EXPECT_THAT(prices(loaded, "requiring"), ElementsAre(1, 2, 4, 4));
  EXPECT_EQ(pool_named(loaded, "labelled").catalog, pool_named(loaded, "twin").catalog);
  EXPECT_EQ(pool_named(loaded, "requiring").catalog, pool_named(loaded, "p").catalog);
}

TEST(Overlay, AnUndefinedKeyMatchesOnlyNegatively) {
  EXPECT_THAT(prices(with(overlay("o", "price: '9'", among(label::kRegion, "r", "NotIn")))),
              ElementsAre(9, 9, 9, 9));
  EXPECT_THAT(said(with(overlay("o", "price: '9'", among(label::kRegion, "r")))),
              ElementsAre(HasSubstr("matches no offering")));
}

TEST(Overlay, AnInvalidOneIsIgnoredWithAWarning) {
  for (const std::string_view spec :
       {"priceAdjustment: 10%", "priceAdjustment: -101%", "priceAdjustment: +%", "price: '-1'", "price: inf",
        "price: '1', priceAdjustment: +1", "price: '9', capacity: {cpu: 8}", "price: '9', weight: 0"}) {
    const LoadedProblem loaded = with(overlay("o", spec));
    EXPECT_THAT(prices(loaded), ElementsAre(1, 2, 4, 4)) << spec;
    EXPECT_THAT(said(loaded),
                ElementsAre(AllOf(HasSubstr("in.yaml:2: NodeOverlay o: spec."), HasSubstr("is ignored"))))
        << spec;
  }
}

}  // namespace
}  // namespace nodesmith::testing
