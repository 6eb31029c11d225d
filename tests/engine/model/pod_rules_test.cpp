#include "model/pod_rules.hpp"

#include <gtest/gtest.h>

#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

template <typename List, typename Key>
concept Subscripts = requires(List list, Key key) { list[key]; };
static_assert(Subscripts<decltype(Problem::pods), PodIndex> &&
              !Subscripts<decltype(Problem::pods), NodeIndex> && !Subscripts<decltype(Problem::pods), Index>);

TEST(PodRules, ARuleTiesTwoPodsWhicheverHasIt) {
  struct Case {
    std::string name;
    PodShape shape;
    bool is_hard = false;
    bool ties = true;
  };
  const AffinityTerm term{"zone", app("web")};
  const std::vector<Case> cases{
      {"a spread", {.spreads = {{"zone", app("web")}}}, true},
      {"an affinity", {.affinity = {term}}, true},
      {"an anti-affinity", {.anti_affinity = {term}}, true},
      {"a soft spread", {.spreads = {{.topology_key = "zone", .selector = app("web"), .required = false}}}},
      {"a preferred affinity", {.preferred_affinity = {{1, term}}}},
      {"a preferred anti-affinity", {.preferred_anti_affinity = {{1, term}}}},
      {"a rule on others", {.affinity = {{"zone", app("db")}}}, false, false},
  };
  const PodShape web{.labels = {{"app", "web"}}};
  for (const Case& each : cases) {
    EXPECT_EQ(have_rule_between(each.shape, web, RulesCounted::kHard), each.is_hard) << each.name;
    EXPECT_EQ(have_rule_between(web, each.shape, RulesCounted::kAll), each.ties) << each.name;
  }
}

TEST(PodRules, NodeConstraintsAreOfLabelsAndTaintsAlone) {
  const PodShape larger{.labels = {{"app", "web"}}, .requests = {{"cpu", 2}}, .priority = 7};
  EXPECT_TRUE(have_same_node_constraints({}, larger));
  EXPECT_EQ(hash_of_node_constraints({}), hash_of_node_constraints(larger));
  const Requirements in_a{one_of("zone", {"a"})};
  for (const PodShape& other :
       {PodShape{.node_selector = in_a}, PodShape{.required_terms = {in_a}},
        PodShape{.tolerations = {{"gpu"}}}, PodShape{.volumes = {{.reachable_from = {in_a}}}},
        PodShape{.spreads = {{"zone"}}}})
    EXPECT_FALSE(have_same_node_constraints({}, other));
}

}  // namespace
}  // namespace nodesmith::testing
