// The solver's numerical parts against brute force, on seeded random input.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "solver/lp/knapsack.hpp"
#include "solver/lp/pattern_program.hpp"
#include "solver/lp/simplex.hpp"
#include "solver/util/site_set.hpp"
#include "support/random_scan.hpp"

namespace nodesmith::solver {
namespace {

using Amounts = std::vector<Amount>;

Amounts random_amounts(Random& random, std::size_t dims, Amount least, Index choices) {
  Amounts amounts(dims);
  for (Amount& amount : amounts) amount = least + random.below(choices);
  return amounts;
}

// Every pod takes some of the first resource, as it takes one of `pods`.
Amounts random_need(Random& random, std::size_t dims) {
  Amounts need = random_amounts(random, dims, 0, 10);
  ++need[0];
  return need;
}

// Returns whether it fitted.
bool take(Amounts& available, const Amount* need, int times = 1) {
  for (std::size_t dim = 0; dim < available.size(); ++dim) available[dim] -= times * need[dim];
  return std::ranges::min(available) >= 0;
}

double most_worth(std::span<const Knapsack::Item> items, Amounts available) {
  if (items.empty()) return 0;
  double best = most_worth(items.subspan(1), available);
  for (int count = 1; count <= items[0].most && take(available, items[0].need); ++count)
    best = std::max(best, (count * items[0].value) + most_worth(items.subspan(1), available));
  return best;
}

// Calls `check` with what the search found, the worth of its contents, and the true optimum.
void for_random_knapsacks(const Knapsack::Goal& goal, auto check) {
  Knapsack knapsack;
  for (int seed = 0; seed < 2000 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t dims = 1 + random.below(4);
    Amounts available = random_amounts(random, dims, 10, 20);
    std::vector<Amounts> needs(1 + random.below(8));
    std::vector<Knapsack::Item> items;
    for (Index kind = 0; kind < needs.size(); ++kind) {
      needs[kind] = random_need(random, dims);
      items.push_back(
          {kind, needs[kind].data(), 1.0 + random.below(9), 1 + static_cast<int>(random.below(5))});
    }
    const double optimum = most_worth(items, available);
    std::vector<double> weights(dims, 1 / static_cast<double>(dims));
    const Knapsack::BestContents result = knapsack.solve(items, available, weights, goal);

    double worth = 0;
    for (const auto& [kind, count] : result.contents) {
      EXPECT_LE(count, items[kind].most);
      EXPECT_TRUE(take(available, items[kind].need, count));
      worth += count * items[kind].value;
    }
    check(result, worth, optimum);
  }
}

TEST(Knapsack, FindsTheOptimumWithEnoughSteps) {
  for_random_knapsacks({.most_steps = 1'000'000}, [](const auto& result, double worth, double optimum) {
    EXPECT_EQ(worth, optimum);
    EXPECT_NEAR(result.at_most, optimum, 1e-9);
  });
}

TEST(Knapsack, ItsCeilingHoldsWhenItCutsCorners) {
  for (const Knapsack::Goal& goal : {Knapsack::Goal{.most_steps = 1},
                                     {.most_steps = 7},
                                     {.tolerance = 0.2, .most_steps = 20},
                                     {.worth_more_than = 20, .tolerance = 0.1, .most_steps = 1000}}) {
    for_random_knapsacks(goal, [&](const auto& result, double worth, double optimum) {
      EXPECT_GE(result.at_most, std::max(optimum, goal.worth_more_than) - 1e-9);
      EXPECT_TRUE(result.contents.empty() || worth > goal.worth_more_than);
    });
  }
}

struct Packing {
  std::vector<PatternProgram::PodKind> kinds;
  std::vector<PatternProgram::Container> containers;

  // The first container takes any kind.
  explicit Packing(Random random) : kinds(1 + random.below(4)), containers(1 + random.below(3)) {
    const std::size_t dims = 1 + random.below(3);
    for (auto& kind : kinds) {
      kind = {random_need(random, dims), 1 + static_cast<int>(random.below(3)),
              1 + static_cast<int>(random.below(4))};
    }
    for (Index at = 0; at < containers.size(); ++at) {
      containers[at] = {.cost = 0.1 + random.fraction(),
                        .available = random_amounts(random, dims, at == 0 ? 10 : 4, 15)};
      for (Index kind = 0; kind < kinds.size(); ++kind) {
        if (at == 0 || random.below(4) > 0) containers[at].kinds.push_back(kind);
      }
    }
  }

  // Counts of pods are numbers in base 4, with a digit for each kind.
  static int digit(int counts, Index kind) { return (counts >> (2 * kind)) & 3; }

  [[nodiscard]] bool holds(const PatternProgram::Container& container, int load, int waiting) const {
    Amounts available = container.available;
    for (Index kind = 0; kind < kinds.size(); ++kind) {
      const int most = std::ranges::count(container.kinds, kind) > 0 ? kinds[kind].most_on_a_node : 0;
      if (digit(load, kind) > std::min(most, digit(waiting, kind))) return false;
      if (!take(available, kinds[kind].need.data(), digit(load, kind))) return false;
    }
    return true;
  }

  [[nodiscard]] double optimum() const {
    int all = 0;
    for (Index kind = 0; kind < kinds.size(); ++kind) all += kinds[kind].pods << (2 * kind);
    std::vector<double> least(all + 1, std::numeric_limits<double>::infinity());
    least[0] = 0;
    for (int waiting = 1; waiting <= all; ++waiting) {
      for (int load = 1; load <= waiting; ++load) {
        for (const auto& container : containers) {
          if (holds(container, load, waiting))
            least[waiting] = std::min(least[waiting], container.cost + least[waiting - load]);
        }
      }
    }
    return least[all];
  }
};

constexpr PatternProgram::WorkLimits kAmple{.work = 200'000, .knapsack_steps = 100'000};

TEST(PatternProgram, ProvesNoMoreThanTheOptimumAtAnyEffort) {
  const Deadline deadline({});
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Packing packing{Random(seed)};
    const double optimum = packing.optimum();
    PatternProgram program(packing.kinds, packing.containers);
    for (const PatternProgram::WorkLimits& effort : {{.work = 30, .knapsack_steps = 1}, {300, 4}, kAmple}) {
      program.solve(effort, deadline);
      ASSERT_LE(program.prove(effort, deadline), optimum);
    }
  }
}

TEST(PatternProgram, ProvesItsOwnObjectiveWithAmpleEffort) {
  const Deadline deadline({});
  for (int seed = 0; seed < 300; ++seed) {
    const Packing packing{Random(seed)};
    PatternProgram program(packing.kinds, packing.containers);
    program.solve(kAmple, deadline);
    EXPECT_NEAR(program.prove(kAmple, deadline) / program.objective(), 1, 0.01) << "seed " << seed;
  }
}

// Feasible primal and dual solutions of equal worth prove each other optimal.
void expect_optimal(const Simplex& simplex, const std::vector<double>& least,
                    const std::vector<double>& costs,
                    const std::vector<std::vector<Simplex::Coefficient>>& columns, double shortfall_cost) {
  std::vector<double> missing = least;
  double primal = 0;
  for (const auto& [column, amount] : simplex.solution()) {
    EXPECT_GT(amount, 0);
    primal += amount * costs[column];
    for (const auto& [row, value] : columns[column]) missing[row] -= amount * value;
  }
  double dual = 0;
  for (Index row = 0; row < least.size(); ++row) {
    primal += shortfall_cost * std::max(0.0, missing[row]);
    dual += simplex.dual(row) * least[row];
    EXPECT_LE(simplex.dual(row), shortfall_cost + 1e-7);
  }
  for (Index column = 0; column < columns.size(); ++column) {
    double worth = 0;
    for (const auto& [row, value] : columns[column]) worth += simplex.dual(row) * value;
    EXPECT_LE(worth, costs[column] + 1e-7);
  }
  EXPECT_NEAR(primal, dual, 1e-3);
  EXPECT_NEAR(simplex.objective(), dual, 1e-3);
}

TEST(Simplex, IsOptimalAfterEachBatchOfColumns) {
  constexpr double kShortfallCost = 50;
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<double> least(1 + random.below(25));
    for (double& amount : least) amount = random.below(12) - 2.0;
    Simplex simplex(least, kShortfallCost);
    std::vector<double> costs;
    std::vector<std::vector<Simplex::Coefficient>> columns;
    while (columns.size() < 60) {
      std::vector<Simplex::Coefficient>& entries = columns.emplace_back();
      for (Index row = 0; row < least.size(); ++row) {
        if (random.below(3) == 0) entries.push_back({row, random.below(5) - 1.0});
      }
      costs.push_back(1 + random.below(4));
      ASSERT_EQ(simplex.add_column(costs.back(), entries), columns.size() - 1);
      if (columns.size() % 20 != 0) continue;
      ASSERT_TRUE(simplex.solve(10'000));
      expect_optimal(simplex, least, costs, columns, kShortfallCost);
    }
  }
}

void for_random_scans(auto check) {
  for (int seed = 0; seed < 3000 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    check(testing::RandomScan(kLanes * (1 + random.below(12)), 1 + (seed % 6), random).view());
  }
}

TEST(Kernels, BothFormsChooseTheSameCandidate) {
  if (best_instruction_set() != InstructionSet::kAvx2) GTEST_SKIP() << "This processor has no AVX2.";
  const Kernels portable = kernels_for(InstructionSet::kPortable);
  const Kernels avx2 = kernels_for(InstructionSet::kAvx2);
  for_random_scans([&](const CandidateScan& scan) {
    EXPECT_EQ(portable.best_buy(scan), avx2.best_buy(scan));
    EXPECT_EQ(portable.most_valuable(scan), avx2.most_valuable(scan));
  });
}

TEST(Kernels, ChooseAmongTheCandidatesThatFit) {
  const Kernels kernels = kernels_for(InstructionSet::kPortable);
  for_random_scans([&](const CandidateScan& scan) {
    std::vector<float> values(scan.values, scan.values + scan.count);
    for (std::size_t at = 0; at < scan.count * scan.dims; ++at) {
      const std::size_t dim = at / scan.count;
      if (scan.needs[at] > std::round(scan.left[dim] / scan.scales[dim])) values[at % scan.count] = 0;
    }
    const auto best = std::ranges::max_element(values);
    EXPECT_EQ(kernels.most_valuable(scan), *best > 0 ? static_cast<Index>(best - values.begin()) : kNone);
    const Index buy = kernels.best_buy(scan);
    EXPECT_TRUE(buy == kNone ? *best == 0 : values[buy] > 0);
  });
}

std::vector<Index> members(const SiteSet& set) {
  std::vector<Index> sites;
  for (const Index site : set) sites.push_back(site);
  return sites;
}

void expect_set_algebra(Index size, Index one_in, Random& random) {
  SiteSet left(size);
  SiteSet right = SiteSet::all(size);
  std::vector<Index> both, either, only_left;
  for (SiteIndex site = 0; site < size; ++site) {
    const bool in_left = random.below(one_in) == 0;
    const bool in_right = random.below(one_in) == 0;
    if (in_left) left.add(site);
    if (!in_right) right.remove(site);
    if (in_left) (in_right ? both : only_left).push_back(site);
    if (in_left || in_right) either.push_back(site);
    EXPECT_EQ(left.has(site), in_left);
  }
  EXPECT_EQ(members(left & right), both);
  EXPECT_EQ(members(left - right), only_left);
  EXPECT_EQ(left.intersects(right), !both.empty());
  EXPECT_EQ(right.includes(left), only_left.empty());
  left |= right;
  EXPECT_EQ(members(left), either);
  EXPECT_EQ(left.count(), std::ssize(either));
  EXPECT_EQ(left.empty(), either.empty());
}

TEST(SiteSet, AgreesWithListsOnBothSidesOfItsInlineSize) {
  Random random(1);
  for (const Index size : {1, 63, 64, 65, 127, 128, 129, 192, 1000}) {
    SCOPED_TRACE(size);
    EXPECT_EQ(SiteSet::all(size).count(), size);
    EXPECT_EQ(SiteSet::only(size, SiteIndex(size - 1)).first(), size - 1);
    for (Index one_in = 1; one_in < 1000; one_in *= 2) expect_set_algebra(size, one_in, random);
  }
}

}  // namespace
}  // namespace nodesmith::solver
