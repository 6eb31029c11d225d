// What solve() promises of any problem: repeatable plans, ways to end it, and the bound.

#include <limits>
#include <stdexcept>
#include <thread>

#include "base/text.hpp"
#include "solver/outcome.hpp"
#include "solver/two_types.hpp"
#include "support/families.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

std::vector<std::string> node_lines(const Plan& plan) {
  std::vector<std::string> lines;
  for (const NewNode& node : plan.new_nodes) {
    std::string& line = lines.emplace_back(
        concat(node.name, " ", node.launch->instance_type, " ", node.launch->offering, ":"));
    for (const PodIndex pod : node.pods) line += concat(" ", Index{pod});
  }
  return lines;
}

void expect_same(const Plan& plan, const Plan& other) {
  EXPECT_EQ(node_lines(plan), node_lines(other));
  EXPECT_EQ(plan.placement_order, other.placement_order);
  EXPECT_EQ(plan.hourly_cost, other.hourly_cost);
  EXPECT_EQ(plan.lower_bound, other.lower_bound);
}

class EachFamily : public ::testing::TestWithParam<Family> {};
INSTANTIATE_TEST_SUITE_P(Solve, EachFamily, ::testing::ValuesIn(kFamilies));

TEST_P(EachFamily, ThePlanDependsOnNeitherThreadsNorKernels) {
  const Problem problem = generate(GetParam(), 5000);
  const Outcome alone(problem, {.threads = 1});
  EXPECT_THAT(alone.unplaced(), IsEmpty());
  expect_same(alone.plan, Outcome(problem, {.threads = 2}).plan);
  expect_same(alone.plan, Outcome(problem, {.threads = 8}).plan);
  expect_same(alone.plan, Outcome(problem, {.threads = 1, .portable_kernels = true}).plan);
}

TEST_P(EachFamily, AnyTimeLimitGivesACompletePlan) {
  const Problem problem = generate(GetParam(), 1000);
  for (const double seconds : {1e-9, 0.2}) {
    const Outcome outcome(problem, {.time_limit_seconds = seconds});
    EXPECT_THAT(outcome.unplaced(), IsEmpty());
    EXPECT_FALSE(outcome.plan.interrupted);
  }
}

TEST_P(EachFamily, AFirstPlanIsNoWorseThanFirstFits) {
  for (const int pods : {5, 20, 100, 3000}) {
    for (const std::uint64_t seed : {1, 2, 3}) {
      const Problem problem = generate(GetParam(), pods, seed);
      const Outcome hurried(problem, {.time_limit_seconds = 1e-9});
      EXPECT_THAT(hurried.unplaced(), IsEmpty());
      // First-fit may save by giving up preferences, or by leaving out pods.
      const Outcome first_fit(problem, {.strategy = Strategy::kFirstFit});
      if (first_fit.unplaced().empty() && GetParam() != Family::kNear) {
        EXPECT_LE(hurried.plan.hourly_cost, first_fit.plan.hourly_cost + 1e-9)
            << pods << " pods, seed " << seed;
      }
    }
  }
}

TEST(Stop, BeforeThereIsAPlanThrows) {
  SolveControl control;
  control.stop = true;
  const Problem problem = generate(Family::kReplicas, 100);
  for (const Strategy strategy : {Strategy::kCheapest, Strategy::kFirstFit})
    EXPECT_THROW(static_cast<void>(solve(problem, {.strategy = strategy, .control = &control})), Interrupted);
}

TEST(Stop, WhileImprovingGivesThePlanSoFar) {
  SolveControl control;
  const std::jthread watcher([&control](const std::stop_token& test_is_over) {
    while (control.phase < SolveControl::Phase::kImproving && !test_is_over.stop_requested())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    control.stop = true;
  });
  const Outcome outcome(generate(Family::kSpread, 2000), {.time_limit_seconds = 600, .control = &control});
  EXPECT_TRUE(outcome.plan.interrupted);
  EXPECT_THAT(outcome.unplaced(), IsEmpty());
}

TEST(Options, OutOfRangeAreRefused) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<SolveOptions> bad = {{.threads = -1}, {.time_limit_seconds = 0}, {.headroom_percent = 100}};
  for (const double value : {-1.0, kNan, kInfinity})
    bad.insert(bad.end(), {{.time_limit_seconds = value}, {.headroom_percent = value}, {.node_cost = value}});
  for (std::size_t at = 0; at < bad.size(); ++at)
    EXPECT_THROW(static_cast<void>(solve({}, bad[at])), std::invalid_argument) << at;
}

TEST(Solve, NothingToPlaceCostsNothing) {
  for (const Problem& problem : {Problem{}, two_types().build()}) {
    for (const SolveOptions& options : {SolveOptions{}, SolveOptions{.strategy = Strategy::kFirstFit},
                                        SolveOptions{.time_limit_seconds = 600}}) {
      const Outcome outcome(problem, options);
      EXPECT_THAT(outcome.plan.new_nodes, IsEmpty());
      EXPECT_EQ(outcome.plan.hourly_cost, 0);
      EXPECT_EQ(outcome.plan.lower_bound, 0);
    }
  }
}

TEST(Bound, KnowsThatASpreadForcesExpensiveCapacity) {
  const PodShape even = asking("1", {.spreads = {{std::string(label::kCapacityType), app("web")}}});
  const Outcome outcome(ProblemBuilder().instance_type("only", {.spot_price = 0.25}).pods("web", 800, even));
  EXPECT_DOUBLE_EQ(outcome.plan.hourly_cost, 125);  // 100 nodes of each kind.
  EXPECT_GE(outcome.plan.lower_bound, 124);
}

TEST(Bound, KnowsThatAntiAffinePodsNeedANodeEach) {
  const Outcome outcome(
      two_types().pods("web", 300, asking("100m", {.anti_affinity = {{host_key, app("web")}}})));
  EXPECT_NEAR(outcome.plan.hourly_cost, 30, 1e-9);
  EXPECT_NEAR(outcome.plan.lower_bound, 30, 0.03);
}

TEST(Bound, KnowsThatPodsAreNotSplit) {
  const Outcome outcome(ProblemBuilder().instance_type("only", {}).pods("web", 300, asking("2100m")));
  EXPECT_EQ(outcome.plan.hourly_cost, 300);
  EXPECT_NEAR(outcome.plan.lower_bound, 300, 1e-3);  // Pooled CPUs would give 157.5.
}

}  // namespace
}  // namespace nodesmith::testing
