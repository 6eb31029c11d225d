#include "model/special_types.hpp"

#include <set>

#include "solver/explain.hpp"
#include "solver/outcome.hpp"
#include "solver/two_types.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

const std::string family_key = "karpenter.k8s.aws/instance-family";
const std::string size_key = "karpenter.k8s.aws/instance-size";
const std::string gpu_name_key = "karpenter.k8s.aws/instance-gpu-name";

void add_type(ProblemBuilder& builder, const std::string& family, const std::string& size,
              TypeSketch sketch) {
  sketch.labels[family_key] = family;
  sketch.labels[size_key] = size;
  builder.instance_type(family + "." + size, sketch);
}

// Every special type is cheaper for each CPU than the ordinary one, at 0.25.
ProblemBuilder tempting(const std::vector<std::string>& ordinary_zones = {"a", "b", "c"}) {
  const Resources gpu = resources({{"nvidia.com/gpu", "1"}});
  ProblemBuilder builder;
  add_type(builder, "m5", "xlarge", {.cpu = "4", .price = 1, .zones = ordinary_zones});
  add_type(builder, "m5", "metal", {.cpu = "16", .price = 2});
  add_type(builder, "t3", "xlarge", {.cpu = "4", .price = 0.5});
  add_type(builder, "g4", "xlarge",
           {.cpu = "4", .price = 0.9, .labels = {{gpu_name_key, "t4"}}, .more = gpu});
  add_type(builder, "g4", "metal",
           {.cpu = "16", .price = 0.8, .labels = {{gpu_name_key, "t4"}}, .more = gpu});
  return builder;
}

PodShape with_gpu() { return {.requests = resources({{"cpu", "1"}, {"nvidia.com/gpu", "1"}})}; }

// The new nodes' own types among them.
std::set<std::string> options_of(const Outcome& outcome) {
  std::set<std::string> names;
  for (const NewNode& node : outcome.plan.new_nodes) {
    for (const Index type : *node.instance_type_options)
      names.insert(outcome.problem.pools[node.launch->pool].catalog->types[type].name);
  }
  return names;
}

TEST(SpecialTypes, AreToldByNameLabelOrResource) {
  const auto of = [](std::string name, const Labels& labels = {}, Resources capacity = {}) {
    return specialties_of({std::move(name), Requirements::equal_to(labels), std::move(capacity)});
  };
  EXPECT_EQ(of("m7i.metal-24xl"), specialty::kBareMetal);
  EXPECT_EQ(of("t4g.small"), specialty::kBurstable);
  EXPECT_EQ(of("g6f.large", {{"karpenter.k8s.aws/instance-gpu-count", "0"}}),
            specialty::kAccelerator | specialty::kFractionalGpu);
  EXPECT_EQ(of("f2.6xlarge", {{"karpenter.k8s.aws/instance-category", "f"}}), specialty::kAccelerator);
  EXPECT_EQ(of("own", {}, {{"amd.com/gpu", 1}}), specialty::kAccelerator);
  EXPECT_EQ(of("own", {}, {{"nvidia.com/gpu", 0}, {"example.com/throughput", 4}}), 0);
  EXPECT_EQ(of("t2d-standard-4"), 0);
}

TEST(SpecialTypes, AreNotBoughtOfferedOrCountedInTheBoundForOrdinaryPods) {
  for (const int pods : {4, 400}) {
    const Outcome outcome(tempting().pods("web", pods, asking("1")));
    EXPECT_THAT(options_of(outcome), ElementsAre("m5.xlarge"));
    EXPECT_NEAR(outcome.plan.lower_bound, pods / 4.0, 0.01 * pods / 4);
  }
}

TEST(SpecialTypes, FirstFitChoosesAmongAllOfThem) {
  const Outcome outcome(tempting().pods("web", 16, asking("1")), {.strategy = Strategy::kFirstFit});
  EXPECT_EQ(outcome.nodes_by(label::kInstanceType), (Counts{{"g4.metal", 1}}));
}

TEST(SpecialTypes, APodGetsOnlyTheSpecialtyThatItNeeds) {
  EXPECT_THAT(options_of(Outcome(tempting().pods("train", 1, with_gpu()))), ElementsAre("g4.xlarge"));
  EXPECT_THAT(options_of(Outcome(tempting().pods("huge", 1, asking("10")))), ElementsAre("m5.metal"));
}

TEST(SpecialTypes, APoolOrAPodMayNameThem) {
  const auto in_pool = [](const Requirement& requirement) {
    return options_of(
        Outcome(tempting().pool({.name = "p", .requirements = {requirement}}).pods("web", 1, asking("1"))));
  };
  EXPECT_THAT(in_pool(one_of(family_key, {"m5", "t3"})), UnorderedElementsAre("t3.xlarge", "m5.xlarge"));
  EXPECT_THAT(in_pool(one_of(size_key, {"xlarge", "metal"})), UnorderedElementsAre("m5.xlarge", "m5.metal"));
  EXPECT_THAT(in_pool(one_of(label::kInstanceType, {"g4.metal", "m5.xlarge"})), Contains("g4.metal"));
  EXPECT_THAT(in_pool({family_key, Operator::kNotIn, {"m5", "g4"}}), ElementsAre("t3.xlarge"));

  const auto for_pod = [](const PodShape& shape) {
    return Outcome(tempting().pods("web", 1, asking("1", shape))).nodes_by(label::kInstanceType);
  };
  EXPECT_EQ(for_pod({.node_selector = {one_of(family_key, {"m5", "t3"})}}), (Counts{{"t3.xlarge", 1}}));
  EXPECT_EQ(for_pod({.preferred_terms = {{10, {one_of(gpu_name_key, {"t4"})}}}}), (Counts{{"g4.xlarge", 1}}));
}

TEST(SpecialTypes, OthersFillThemButAddNoSuchNode) {
  for (const int pods : {7, 403}) {
    const Outcome outcome(tempting().pods("train", 1, with_gpu()).pods("web", pods, asking("1")));
    EXPECT_EQ(outcome.nodes_by(label::kInstanceType), (Counts{{"g4.xlarge", 1}, {"m5.xlarge", pods / 4}}));
  }
}

TEST(SpecialTypes, AreNeededWhereAHardSpreadHasNothingElseButNotToKeepApart) {
  const PodShape spread = asking("1", {.spreads = {{zone_key, app("web")}}});
  const Outcome outcome(tempting({"a", "b"}).pods("web", 3, spread));
  EXPECT_EQ(outcome.nodes_by(label::kInstanceType), (Counts{{"m5.xlarge", 2}, {"t3.xlarge", 1}}));

  const Outcome apart(tempting({"a"}).pods("web", 2, asking("1")), {.keep_apart = true});
  EXPECT_EQ(apart.nodes_by(label::kInstanceType), (Counts{{"m5.xlarge", 2}}));
}

TEST(SpecialTypes, AStaticPoolLaunchesOrdinaryOnes) {
  EXPECT_THAT(options_of(Outcome(tempting().pool({.name = "fixed", .replicas = 1}))),
              ElementsAre("m5.xlarge"));
}

TEST(SpecialTypes, ReasonsAndFunnelsPassOverThem) {
  ProblemBuilder builder = tempting();
  add_type(builder, "t3", "small", {.cpu = "2", .price = 0.1});
  const Outcome outcome(
      builder.pool({.name = "capped", .limits = resources({{"cpu", "3"}})}).pods("web", 1, asking("1")));
  ASSERT_THAT(outcome.plan.new_nodes, IsEmpty());
  EXPECT_THAT(outcome.plan.unschedulable.at(0).reason, HasSubstr("needs a new node of at least 4 cpu"));

  const Funnel funnel = explain(outcome.problem, {}, outcome.plan, 0).pools.at(0).offerings;
  EXPECT_EQ(funnel.left, 0);
  EXPECT_THAT(funnel.steps,
              Contains(Field(&Funnel::Step::rule, "a burstable type, which it neither needs nor names")));
}

}  // namespace
}  // namespace nodesmith::testing
