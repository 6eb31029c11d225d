// More freedom never costs more, beyond the margin of a heuristic. The problems have no preferences and one
// pool, and each pair of plans places the same pods.

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "base/random.hpp"
#include "property/seeds.hpp"
#include "solver/solve.hpp"
#include "support/families.hpp"

namespace nodesmith::testing {
namespace {

// docs/architecture.md states these.
constexpr double kMarginOfOne = 1.06;
constexpr double kMarginOfTheMean = 1.005;

// Calls `restricted` for a plan of each problem, and `free` for the one that must be no dearer.
void expect_no_dearer(const auto& restricted, const auto& free) {
  double ratios = 0;
  int compared = 0;
  int all = 0;
  for (const auto seed : seeds("NODESMITH_METAMORPHIC_PROBLEMS", 4)) {
    for (const Family family : kFamilies) {
      if (family == Family::kNear) continue;
      Random random(seed);
      const Problem problem = generate(family, 1000 + static_cast<int>(random.below(3000)), seed);
      const Plan freer = free(problem);
      const Plan narrower = restricted(problem, freer, random);
      EXPECT_TRUE(freer.unschedulable.empty());
      ++all;
      if (!narrower.unschedulable.empty()) continue;
      ++compared;
      ratios += freer.hourly_cost / narrower.hourly_cost;
      EXPECT_LE(freer.hourly_cost, kMarginOfOne * narrower.hourly_cost)
          << "family " << static_cast<int>(family) << ", seed " << seed;
      EXPECT_LE(freer.lower_bound, narrower.hourly_cost * (1 + 1e-9));
    }
  }
  EXPECT_GE(2 * compared, all);
  EXPECT_LE(ratios / compared, kMarginOfTheMean);
}

Plan usual_plan(const Problem& problem) { return solve(problem); }

Problem without_types(Problem problem, const auto& is_dropped) {
  auto catalog = std::make_shared<Catalog>(*problem.pools.front().catalog);
  std::erase_if(catalog->types, is_dropped);
  problem.pools.front().catalog = catalog;
  return problem;
}

TEST(Metamorphic, MoreInstanceTypesCostNoMore) {
  expect_no_dearer(
      [](const Problem& problem, const Plan&, Random& random) {
        return solve(without_types(problem, [&](const InstanceType&) { return random.happens(0.3); }));
      },
      usual_plan);
}

TEST(Metamorphic, TypesThatAPlanDoesNotBuyCostNothing) {
  expect_no_dearer(
      [](const Problem& problem, const Plan& plan, Random&) {
        return solve(without_types(problem, [&](const InstanceType& type) {
          return std::ranges::none_of(plan.new_nodes, [&](const NewNode& node) {
            return node.launch->labels.get(label::kInstanceType) == type.name;
          });
        }));
      },
      usual_plan);
}

TEST(Metamorphic, AHigherLimitCostsNoMore) {
  expect_no_dearer(
      [](Problem problem, const Plan& plan, Random& random) {
        NodePool& pool = problem.pools.front();
        const std::string_view name = random.happens(0.5) ? resource::kCpu : resource::kMemory;
        double bought = 0;
        for (const NewNode& node : plan.new_nodes)
          bought += static_cast<double>(pool.catalog->types[node.launch->instance_type].capacity.get(name));
        pool.limits[name] = static_cast<Amount>(bought * (1 + (0.1 * random.fraction())));
        return solve(problem);
      },
      usual_plan);
}

// However slow the machine, the longer solve begins with the first plan of the shorter.
TEST(Metamorphic, ALongerTimeLimitCostsNoMore) {
  expect_no_dearer([](const Problem& problem, const Plan&,
                      Random&) { return solve(problem, {.time_limit_seconds = 1e-9}); },
                   [](const Problem& problem) { return solve(problem, {.time_limit_seconds = 0.05}); });
}

}  // namespace
}  // namespace nodesmith::testing
