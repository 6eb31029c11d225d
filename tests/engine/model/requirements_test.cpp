#include "model/requirements.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "base/text.hpp"

namespace nodesmith {
namespace {

using enum Operator;

const std::vector<ValueSet>& samples() {
  static const std::vector<ValueSet> kSets{{kIn, {"a", "3"}},
                                           {kIn, {"5"}},
                                           {kNotIn, {"a", "4"}},
                                           {kExists, {}},
                                           {kDoesNotExist, {}},
                                           {kGt, {"3"}},
                                           {kLt, {"5"}},
                                           {kGte, {"5"}},
                                           {kLte, {"3"}},
                                           {kGt, {"x"}},
                                           {}};
  return kSets;
}

TEST(ValueSet, IntersectionAllowsExactlyWhatBothAllow) {
  for (const ValueSet& a : samples()) {
    for (const ValueSet& b : samples()) {
      ValueSet both = a;
      both.intersect(b);
      bool shared = a.allows_absent() && b.allows_absent();
      EXPECT_EQ(both.allows_absent(), shared);
      for (const char* value : {"a", "b", "2", "3", "4", "5", "6"}) {
        EXPECT_EQ(both.allows(value), a.allows(value) && b.allows(value))
            << describe("k", both) << " " << value;
        shared = shared || both.allows(value);
      }
      EXPECT_EQ(a.overlaps(b), shared) << describe("k", a) << " with " << describe("k", b);

      Requirements rebuilt;
      rebuilt.add("k", {});
      for (const Requirement& expression : both.expressions("k")) rebuilt.add(expression);
      EXPECT_EQ(*rebuilt.find("k"), both);
    }
  }
}

TEST(ValueSet, PicksAValueInsideItsBoundsAndOutsideItsExclusions) {
  const Requirements range{{"k", kGt, {"3"}}, {"k", kLt, {"7"}}, {"k", kNotIn, {"4", "5"}}};
  EXPECT_EQ(range.find("k")->any_value(), "6");
  const Requirements none{{"k", kGt, {"3"}}, {"k", kLt, {"5"}}, {"k", kNotIn, {"4"}}};
  EXPECT_TRUE(none.find("k")->is_empty());
}

TEST(Requirements, OnlyNegativeOperatorsAcceptAMissingLabel) {
  EXPECT_TRUE((Requirements{{"k", kNotIn, {"a"}}}.matches({})));
  EXPECT_TRUE((Requirements{{"k", kDoesNotExist, {}}}.matches({})));
  EXPECT_FALSE((Requirements{{"k", kNotIn, {"a"}}, {"k", kExists, {}}}.matches({})));
  EXPECT_FALSE((Requirements{{"k", kIn, {"a"}}, {"k", kIn, {"b"}}}.matches({})));
}

TEST(Text, SuggestsOnlyCloseWords) {
  const std::vector<std::string> known{"arm64", "amd64", "kubernetes.io/arch"};
  EXPECT_EQ(likely_meant("ARM64", known), "arm64");
  EXPECT_EQ(likely_meant("kuberentes.io/arch", known), "kubernetes.io/arch");
  EXPECT_EQ(likely_meant("s390x", known), std::nullopt);
  EXPECT_EQ(likely_meant("arm64", known), std::nullopt);
}

}  // namespace
}  // namespace nodesmith
