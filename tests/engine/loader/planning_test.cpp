#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "catalog/file/export.hpp"
#include "inputs.hpp"
#include "solver/solve.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

std::string replicas(std::string_view name, int count, std::string_view cpu, std::string_view more = "") {
  return object("apps/v1", "Deployment", name,
                concat("spec: {replicas: ", count, ", selector: {matchLabels: {app: ", name,
                       "}}, template: {metadata: {labels: {app: ", name,
                       "}}, spec: {containers: [{name: c, resources: {requests: {memory: 1Gi, cpu: ", cpu,
                       "}}}], ", more, "}}}"));
}

Plan verified_plan(const LoadedProblem& loaded) {
  Plan plan = solve(loaded.problem);
  EXPECT_THAT(find_violations(loaded.problem, plan), ::testing::IsEmpty());
  EXPECT_THAT(plan.unschedulable, ::testing::IsEmpty());
  return plan;
}

// Of the nodes' own types and of all their options.
std::set<std::string> types_on_offer(const LoadedProblem& loaded) {
  std::set<std::string> names;
  const Plan plan = verified_plan(loaded);
  for (const NewNode& node : plan.new_nodes) {
    for (const Index type : *node.instance_type_options)
      names.insert(loaded.problem.pools[node.launch->pool].catalog->types[type].name);
  }
  return names;
}

TEST(PlanOnCatalog, OrdinaryPodsGetNoSpecialTypeOfEc2OrOfItsExport) {
  const auto ordinary = ::testing::Each(::testing::Not(
      ::testing::ContainsRegex("metal|^(t[0-9]|g[0-9]|gr[0-9]|p[0-9]|inf|trn|dl[0-9]|f[0-9]|vt)")));
  const std::string web = replicas("web", 300, "1");
  const std::string usual = among("karpenter.k8s.aws/instance-category", "c, m, r");
  EXPECT_THAT(types_on_offer(load_text(pool("p", kEc2Ref, usual) + web)), ordinary);

  const std::string any = pool("p", kEc2Ref) + web + replicas("tiny", 3, "10m");
  const LoadedProblem loaded = load_text(any);
  EXPECT_THAT(types_on_offer(loaded), ordinary);
  EXPECT_THAT(types_on_offer(load_text(any, export_catalog(*loaded.problem.pools[0].catalog))), ordinary);
}

TEST(PlanOnCatalog, APoolGetsTheSpecialTypesOfEc2ThatItNamesOrIsLeftWith) {
  const auto types_under = [](const std::string& requirement) {
    return types_on_offer(load_text(pool("p", kEc2Ref, requirement) + replicas("web", 1, "100m")));
  };
  EXPECT_THAT(types_under(among("karpenter.k8s.aws/instance-category", "m, t")),
              ::testing::Contains("t4g.small"));
  EXPECT_THAT(types_under(among("karpenter.k8s.aws/instance-family", "g6f, p5")),
              ::testing::Contains("g6f.large"));
  EXPECT_THAT(
      types_under(among("karpenter.k8s.aws/instance-hypervisor", "nitro, xen", "NotIn")),
      ::testing::AllOf(::testing::Not(::testing::IsEmpty()), ::testing::Each(::testing::HasSubstr("metal"))));
}

TEST(PlanOnCatalog, AnExportOfEc2GivesTheSamePlan) {
  const std::string input = pool("p", kEc2Ref, among("karpenter.k8s.aws/instance-generation", "'6'", "Gt")) +
                            replicas("web", 7, "1500m");
  const Plan built_in = verified_plan(load_text(input));
  const Plan fed_back =
      verified_plan(load_text(input, export_catalog(*load_built_in_catalog("ec2").catalog)));
  EXPECT_EQ(fed_back.hourly_cost, built_in.hourly_cost);
  ASSERT_EQ(fed_back.new_nodes.size(), built_in.new_nodes.size());
  for (std::size_t index = 0; index < built_in.new_nodes.size(); ++index) {
    const NewNode& a = built_in.new_nodes[index];
    const NewNode& b = fed_back.new_nodes[index];
    EXPECT_TRUE(a.launch->labels == b.launch->labels && a.pods == b.pods &&
                *a.instance_type_options == *b.instance_type_options)
        << a.name;
  }
}

TEST(PlanOnCatalog, ANodeIsDedicatedOnlyIfAPodAsks) {
  const auto tenancy = [](std::string_view selector) {
    const Plan plan = verified_plan(load_text(replicas("web", 1, "1", selector)));
    return plan.new_nodes.at(0).launch->labels.get("karpenter.k8s.aws/instance-tenancy");
  };
  EXPECT_EQ(tenancy(""), "default");
  EXPECT_EQ(tenancy("nodeSelector: {karpenter.k8s.aws/instance-tenancy: dedicated}"), "dedicated");
}

TEST(PlanOnCatalog, AZoneSpreadPaysEachZonesPriceInTheOlderForm) {
  constexpr std::string_view kTypes =
      R"([{"name": "g5.4xlarge", "resources": {"cpu": "16", "memory": "64Gi"}, "offerings": [
    {"capacityType": "on-demand", "zone": "a", "price": 1.624}, {"capacityType": "on-demand", "zone": "b", "price": 1.7},
    {"capacityType": "on-demand", "zone": "c", "price": 1.525}]}])";
  constexpr std::string_view kSpread =
      "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, "
      "whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";
  const Plan plan = verified_plan(load_text(replicas("web", 3, "1", kSpread), kTypes));
  EXPECT_EQ(plan.new_nodes.size(), 3);
  EXPECT_DOUBLE_EQ(plan.hourly_cost, 4.849);
}

}  // namespace
}  // namespace nodesmith::testing
