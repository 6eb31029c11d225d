#include "kube/node_claim_schema.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/string_rule.hpp"

namespace nodesmith::kube {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(StringRule, IsEvaluatedAsInCel) {
  for (const char* rule : {"self == 'a.io/b'", R"(self in ["x", 'a.io/b'])", "true || false && false",
                           "!self.startsWith('b') && self.contains('io/')", "self.matches('io/[a-c]$')",
                           "self.find('^[^/]+').endsWith('.io')", "self.find('z') == ''", "!(self in [])"})
    EXPECT_EQ(holds_for(rule, "a.io/b"), true) << rule;
  for (const char* rule : {"self != 'a.io/b'", "self in ['a.io']", "(true || false) && false",
                           "!self.matches('^a[.]io(/|$)')", "self.endsWith('.io')"})
    EXPECT_EQ(holds_for(rule, "a.io/b"), false) << rule;
}

TEST(StringRule, GivesNoResultOnWhatItDoesNotKnow) {
  for (const char* rule :
       {"size(self) < 2", "self == oldSelf", R"(self.matches('\\d'))", "self.matches('(?i)A')",
        "false ? false : true", "self.findAll('a') == []", "self", "self in ['a'", ""})
    EXPECT_EQ(holds_for(rule, "a"), std::nullopt) << rule;
}

std::vector<std::string> errors_with(std::string_view key, std::string_view required,
                                     std::string_view status) {
  const auto schema = parse_object(concat(
      R"({"properties": {"spec": {"x-kubernetes-preserve-unknown-fields": true, "required": [)", required,
      R"(], "properties": {"requirements": {"items": {"properties": {"operator": {"type": "string"},
      "values": {"type": "array"}, "minValues": {"type": "integer"}, "key": {"x-kubernetes-validations": [)",
      key, R"(]}}}}}}, "status": )", status, "}}"));
  return node_claim_schema_errors(schema->root(), std::vector<std::string_view>{"zone", "type"});
}

TEST(NodeClaimSchema, NamesWhatItWouldRefuseOrPrune) {
  constexpr std::string_view kAny = R"({"x-kubernetes-preserve-unknown-fields": true})";

  EXPECT_THAT(errors_with(R"({"rule": "size(self) < 2"})", R"("requirements")", kAny), IsEmpty());
  EXPECT_THAT(errors_with(R"({"rule": "self != 'zone'", "message": "no zones"})", "", kAny),
              ElementsAre("refuses requirements on zone (no zones)"));
  EXPECT_THAT(errors_with("", R"("owner")", kAny), ElementsAre("requires spec.owner"));
  EXPECT_THAT(errors_with("", "", R"({"properties": {"nodeName": {"type": "string"}}})"),
              ::testing::AllOf(::testing::Contains("prunes status.providerID"),
                               ::testing::Not(::testing::Contains("prunes status.nodeName"))));
}

}  // namespace
}  // namespace nodesmith::kube
