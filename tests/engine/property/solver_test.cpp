#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "property/dump.hpp"
#include "property/generator.hpp"
#include "property/optimality.hpp"
#include "property/seeds.hpp"
#include "solver/solve.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using oracle::Counterexample;
using oracle::OptimalityCheck;

// Collects findings by kind. Shows the first few of each in full, and the seeds of the others at the end.
class Findings {
 public:
  void fail(std::uint64_t seed, const std::string& kind, const std::string& details) {
    if (note(seed, kind)) ADD_FAILURE() << "seed " << seed << ": " << kind << '\n' << details;
  }

  // Whether it is among the first of its kind.
  bool note(std::uint64_t seed, const std::string& kind) {
    seeds_[kind].push_back(std::to_string(seed));
    return seeds_[kind].size() <= kMostShown;
  }

  [[nodiscard]] std::size_t count(const std::string& kind) const {
    return seeds_.contains(kind) ? seeds_.at(kind).size() : 0;
  }

  void print_summary() const {
    for (const auto& [kind, seeds] : seeds_) {
      const auto listed = std::span(seeds).first(std::min(seeds.size(), kMostListed));
      std::cout << seeds.size() << " x " << kind << ": seeds " << join(listed, " ") << '\n';
    }
  }

 private:
  static constexpr std::size_t kMostShown = 2;
  static constexpr std::size_t kMostListed = 20;

  std::map<std::string, std::vector<std::string>> seeds_;
};

std::string dump_both(const Problem& problem, const Plan& plan) {
  return concat("Problem:\n", dump(problem), "Plan:\n", dump(problem, plan));
}

// Solves at 1 and 2 threads, and returns the plan if it is valid.
std::optional<Plan> solve_and_verify(std::uint64_t seed, const Problem& problem, SolveOptions options,
                                     Findings& findings) {
  options.with_order = true;
  options.threads = 1;
  Plan plan = solve(problem, options);
  options.threads = 2;
  if (const std::string other = dump(problem, solve(problem, options)); other != dump(problem, plan))
    findings.fail(seed, "the plan depends on the threads",
                  concat(dump_both(problem, plan), "With 2 threads:\n", other));
  std::vector<std::string> violations = find_violations(problem, plan, options);
  if (violations.empty()) return plan;
  violations.resize(std::min<std::size_t>(violations.size(), 10));
  findings.fail(
      seed, options.strategy == Strategy::kFirstFit ? "the first-fit plan is invalid" : "the plan is invalid",
      concat(join(violations, "\n"), "\n", dump_both(problem, plan)));
  return std::nullopt;
}

// Fails on a wrong bound or on pods left out, and notes a plan that passes over what users steer by. Of any
// other plan that is not the cheapest, returns the *gap*: the share of its cost that it could save.
std::optional<double> compare_with_oracle(std::uint64_t seed, const Problem& problem, const Plan& plan,
                                          Findings& findings) {
  const OptimalityCheck check(problem, plan);
  const auto details = [&](const Counterexample& better) {
    EXPECT_EQ(join(find_violations(problem, better.plan), "\n"), "")
        << "seed " << seed << ": the oracle's plan is invalid";
    return concat(dump_both(problem, plan), "Oracle's plan:\n", dump(problem, better.plan));
  };
  const auto show = [&](const Counterexample& better) {
    const std::string text = details(better);
    if (findings.note(seed, better.kind)) std::cout << "seed " << seed << ": " << better.kind << '\n' << text;
  };
  if (!check.finds_it_valid()) {
    findings.fail(seed, "the oracle refuses a plan that the verifier passes", dump_both(problem, plan));
    return std::nullopt;
  }
  if (!check.finds_its_types_needed(plan)) {
    findings.fail(seed, "a special type is bought or offered for no need", dump_both(problem, plan));
    return std::nullopt;
  }
  if (const auto better = check.below_its_bound()) findings.fail(seed, better->kind, details(*better));
  if (const auto better = check.that_places_more()) {
    findings.fail(seed, better->kind, details(*better));
    return std::nullopt;
  }
  if (const auto better = check.that_steers_better()) {
    show(*better);
    return std::nullopt;
  }
  const auto cheaper = check.that_is_cheaper();
  if (!cheaper) return std::nullopt;
  show(*cheaper);
  return plan.hourly_cost > 0 ? 1 - (cheaper->plan.hourly_cost / plan.hourly_cost) : 0;
}

TEST(SmallProblems, PlansAreValidPlaceAllThatCanBeAndAreNearlyAlwaysOptimal) {
  const auto all_seeds = seeds("NODESMITH_SMALL_PROBLEMS", 3000);
  Findings findings;
  std::vector<double> gaps;
  for (const auto seed : all_seeds) {
    const Problem problem = varied(small_problem(seed), seed);
    const auto plan = solve_and_verify(seed, problem, {}, findings);
    const auto gap = plan ? compare_with_oracle(seed, problem, *plan, findings) : std::nullopt;
    if (!gap) continue;
    // With so few pods, one node too many is much of the cost.
    EXPECT_LE(*gap, 0.75) << "seed " << seed;
    gaps.push_back(*gap);
  }
  findings.print_summary();

  // The limits are a little above what the solver does. A short run is allowed as much as the usual one.
  const double plans = std::max(3000.0, static_cast<double>(all_seeds.size()));
  const auto per_10000 = [&](std::size_t count) { return 10'000 * static_cast<double>(count) / plans; };
  EXPECT_LE(per_10000(findings.count("earlier required terms can be met")), 2);
  EXPECT_LE(per_10000(findings.count("a heavier pool can launch a node")), 4);
  EXPECT_LE(per_10000(findings.count("a reservation can replace a paid node")), 2);
  EXPECT_LE(per_10000(findings.count("an existing node has room")), 25);
  EXPECT_LE(per_10000(gaps.size()), 45);
  EXPECT_LE(std::accumulate(gaps.begin(), gaps.end(), 0.0) / plans, 0.001);
}

// Each has a class that cannot be placed, or only beside nodes of one kind, among many kinds.
TEST(SmallProblems, ThoseWithALongSearchPlaceAllThatCanBe) {
  Findings findings;
  for (const std::uint64_t seed : {43263, 45342, 71223}) {
    const Problem problem = small_problem(seed);
    const auto plan = solve_and_verify(seed, problem, {}, findings);
    ASSERT_TRUE(plan);
    EXPECT_FALSE(OptimalityCheck(problem, *plan).that_places_more()) << "seed " << seed;
  }
}

TEST(SmallProblems, FirstFitPlansAreValid) {
  Findings findings;
  for (const auto seed : seeds("NODESMITH_SMALL_PROBLEMS", 3000))
    solve_and_verify(seed, varied(small_problem(seed), seed), {.strategy = Strategy::kFirstFit}, findings);
  findings.print_summary();
}

TEST(SmallProblems, PlansAreValidUnderAnyOptions) {
  Findings findings;
  for (const auto seed : seeds("NODESMITH_SMALL_PROBLEMS", 3000))
    solve_and_verify(seed, varied(small_problem(seed), seed), random_options(seed), findings);
  findings.print_summary();
}

TEST(MediumProblems, PlansAreValidUnderAnyOptions) {
  Findings findings;
  for (const auto seed : seeds("NODESMITH_MEDIUM_PROBLEMS", 100))
    solve_and_verify(seed, varied(medium_problem(seed), seed), random_options(seed), findings);
  findings.print_summary();
}

}  // namespace
}  // namespace nodesmith::testing
