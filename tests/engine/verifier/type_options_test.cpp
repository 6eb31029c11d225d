#include <memory>

#include "verifier/plan_builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

ProblemBuilder three_types() {
  return ProblemBuilder()
      .instance_type("c-small", {.zones = {"a"}, .labels = {{"family", "c"}}})
      .instance_type("c-large", {.cpu = "8", .zones = {"a"}, .labels = {{"family", "c"}}})
      .instance_type("m-small", {.zones = {"b"}, .labels = {{"family", "m"}}});
}

std::vector<std::string> with_option(const ProblemBuilder& builder, const std::string& option) {
  return PlanBuilder(builder).launch({.type = "c-large", .options = {option}}, {"web-0"}).violations();
}

TEST(TypeOptions, IncludeTheOwnType) {
  const Problem problem = three_types().pods("web", 1, {}).build();
  Plan plan = PlanBuilder(problem).launch({}, {"web-0"}).plan();
  plan.new_nodes[0].instance_type_options = std::make_shared<std::vector<Index>>();
  EXPECT_THAT(find_violations(problem, plan), reports("its own type is not an option"));
}

TEST(TypeOptions, AreDistinct) {
  EXPECT_THAT(with_option(three_types().pods("web", 1, {}), "c-large"), reports("listed twice"));
}

TEST(TypeOptions, MayDifferFromTheNodeInAnyLabel) {
  EXPECT_THAT(with_option(three_types().pods("web", 1, {}), "m-small"), IsEmpty());
}

TEST(TypeOptions, HoldThePods) {
  EXPECT_THAT(with_option(three_types().pods("web", 1, {.requests = cpus("5")}), "c-small"),
              reports("do not fit option c-small"));
}

TEST(TypeOptions, PayForTheirOwnDaemons) {
  const auto builder =
      three_types()
          .daemon_set("logs", {.requests = cpus("1"), .node_selector = {one_of("family", {"m"})}})
          .pods("web", 1, {.requests = cpus("4")});
  EXPECT_THAT(with_option(builder, "c-small"), IsEmpty());
  EXPECT_THAT(with_option(builder, "m-small"), reports("do not fit option m-small"));
}

TEST(TypeOptions, HaveNoDaemonThatRepelsTheirPods) {
  const auto builder =
      three_types()
          .daemon_set("logs", {.node_selector = {one_of("family", {"m"})},
                               .anti_affinity = {{std::string(label::kHostname), app("web")}}})
          .pods("web", 1, {.requests = cpus("1")});
  EXPECT_THAT(with_option(builder, "c-small"), IsEmpty());
  EXPECT_THAT(with_option(builder, "m-small"), reports("do not fit option m-small"));
}

TEST(TypeOptions, MayTakeAnOpenLabelThatAvoidsADaemon) {
  PlanBuilder planned(
      three_types()
          .pool({.name = "main", .requirements = {{"team", Operator::kExists}}})
          .daemon_set("logs", {.requests = cpus("1"), .node_selector = {one_of("team", {"0"})}})
          .pods("web", 1, {.requests = cpus("4")}));
  EXPECT_THAT(planned.launch({.labels = {{"team", "x"}}, .options = {"m-small"}}, {"web-0"}).violations(),
              IsEmpty());
}

TEST(TypeOptions, SuitThePoolThePodsAndTheirVolumes) {
  const Requirements zone_a{one_of(kZoneKey, {"a"})};
  for (const ProblemBuilder& builder :
       {three_types().pool({.name = "main", .requirements = zone_a}).pods("web", 1, {}),
        three_types().pods("web", 1, {.node_selector = zone_a}),
        three_types().pods("web", 1, {.volumes = {{.reachable_from = {zone_a}}}})}) {
    EXPECT_THAT(with_option(builder, "m-small"), reports("option m-small has no offering"));
  }
}

TEST(MinValues, CountTheValuesOfTheOptions) {
  const auto builder = three_types().pool({.name = "main", .min_values = {{"family", 2}}}).pods("web", 1, {});
  EXPECT_THAT(with_option(builder, "m-small"), IsEmpty());
  EXPECT_THAT(with_option(builder, "c-small"), reports("1 values of family, below minValues 2"));
}

TEST(MinValues, OnTheZoneCountAvailableOfferingsThatThePoolAllows) {
  const auto builder =
      small_nodes()
          .pool(
              {.name = "main", .requirements = {one_of(kZoneKey, {"a", "b"})}, .min_values = {{kZoneKey, 2}}})
          .pods("web", 1, {.node_selector = {one_of(kZoneKey, {"a"})}});
  EXPECT_THAT(PlanBuilder(builder).launch({}, {"web-0"}).violations(), IsEmpty());
  const Problem without_b = with_catalog(builder.build(), [](Catalog& catalog) {
    for (Offering& offering : catalog.types[0].offerings)
      offering.available = !offering.requirements->find(kZoneKey)->allows("b");
  });
  EXPECT_THAT(PlanBuilder(without_b).launch({}, {"web-0"}).violations(), reports("below minValues 2"));
}

TEST(MinValues, AreRelaxedOnlyUnderBestEffortAndOnlyOpenly) {
  const Problem problem =
      three_types().pool({.name = "main", .min_values = {{"family", 2}}}).pods("web", 1, {}).build();
  const SolveOptions best_effort{.min_values_policy = MinValuesPolicy::kBestEffort};
  Plan plan = PlanBuilder(problem).launch({}, {"web-0"}).plan();
  EXPECT_THAT(find_violations(problem, plan, best_effort), reports("below minValues"));
  plan.new_nodes[0].min_values_relaxed = true;
  EXPECT_THAT(find_violations(problem, plan, best_effort), IsEmpty());
  EXPECT_THAT(find_violations(problem, plan), reports("relaxed under the Strict policy"));
}

}  // namespace
}  // namespace nodesmith::testing
