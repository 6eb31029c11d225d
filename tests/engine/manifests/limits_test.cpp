#include "document/limits.hpp"

#include "reading.hpp"

namespace nodesmith::reading {
namespace {

std::string nested(int levels) { return std::string(levels, '[') + std::string(levels, ']'); }

TEST(Limits, AnAliasBombIsRefused) {
  std::string text = "kind: ConfigMap\na0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) text += concat('a', i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  EXPECT_THAT(error_of(text), HasSubstr("aliases expand past the limit"));
}

TEST(Limits, AnAliasBombSpreadOverItemsIsRefused) {
  std::string text = concat("- &big {kind: Secret, data: ", std::string(100'000, 'x'), "}\n");
  for (int i = 0; i < 10'000; ++i) text += "- *big\n";
  EXPECT_THAT(error_of(text), HasSubstr("aliases expand past the limit"));
}

TEST(Limits, NestingUpToTheLimitIsRead) {
  for (const std::string_view start : {"", "# YAML\n"}) {
    const auto secret = [&](int levels) {
      return concat(start, R"({"kind": "Secret", "a": )", nested(levels), "}");
    };
    EXPECT_EQ(read(secret(limit::kNesting - 1)).objects, 1);
    EXPECT_THAT(error_of(secret(limit::kNesting)), HasSubstr("deeper than the limit of 200"));
    EXPECT_THAT(error_of(secret(100'000)), HasSubstr("deeper than the limit of 200"));
  }
}

TEST(Limits, AliasesCountTowardsNesting) {
  EXPECT_THAT(
      error_of(concat("a: &a ", nested(150), "\nb: ", std::string(60, '['), "*a", std::string(60, ']'))),
      HasSubstr("deeper than the limit"));
}

TEST(Limits, TooManyPodsAreRefusedBeforeAnyIsMade) {
  EXPECT_THAT(error_of(workload("Deployment", "a", "replicas: 2000000000")),
              HasSubstr("spec.replicas: 2000000000 is past the limit of 10000000 pods"));
  EXPECT_THAT(error_of(workload("Deployment", "a", "replicas: 6000000") +
                       workload("Job", "b", "parallelism: 6000000")),
              HasSubstr("Job default/b: brings the input to 12000000 pods"));
  EXPECT_THAT(error_of(workload("Deployment", "a", "") +
                       object("CapacityBuffer", "name: b",
                              "spec: {scalableRef: {kind: Deployment, name: a}, limits: {cpu: 1E}}")),
              HasSubstr("past the limit of 10000000"));
}

TEST(Limits, AnOverlongListIsRefused) {
  const std::vector<std::string> tolerations(limit::kEntries + 1, "{key: k}");
  EXPECT_THAT(error_of(pod("name: p", concat("tolerations: [", join(tolerations, ","), "]"))),
              HasSubstr("spec.tolerations: has more entries than the limit of 10000"));
}

}  // namespace
}  // namespace nodesmith::reading
