// The exhaustive solver is itself checked: against the verifier, against a search with no shortcuts, and on
// plans whose errors are known.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "property/dice.hpp"
#include "property/dump.hpp"
#include "property/generator.hpp"
#include "property/optimality.hpp"
#include "property/seeds.hpp"
#include "support/builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing::oracle {
namespace {

Layout empty_layout(const Problem& problem) {
  Layout layout;
  for (NodeIndex node = 0; node < problem.nodes.size(); ++node) layout.push_back({node});
  return layout;
}

// Mostly on nodes that can hold them, so that the rules across nodes get their turn.
Layout random_layout(const LayoutRules& rules, Dice& dice) {
  Layout layout = empty_layout(rules.problem());
  for (const ShapeIndex shape : rules.members(rules.everyone())) {
    for (int tries = dice.pick({0, 8, 8, 8}); tries > 0 && !rules.sites().empty(); --tries) {
      Layout next = layout;
      auto node = static_cast<Index>(dice.between(0, static_cast<int>(layout.size())));
      if (node == layout.size()) {
        const auto site = static_cast<Index>(dice.between(0, static_cast<int>(rules.sites().size()) - 1));
        if (rules.sites()[site].is_new()) next.push_back({site});
        if (!rules.sites()[site].is_new()) node = site;
      }
      next[node].mix += rules.one_of_shape(shape);
      if (!rules.allows(next[node]) && dice.happens(98)) continue;
      layout = next;
      break;
    }
  }
  return layout;
}

bool passes_in_some_order(const Problem& problem, Plan plan) {
  std::ranges::sort(plan.placement_order);
  do {
    const auto violations = find_violations(problem, plan);
    if (violations.empty()) return true;
    const auto may_depend_on_order = [](const std::string& text) {
      return text.find("skew") != std::string::npos || text.find("selects no pod") != std::string::npos;
    };
    if (!std::ranges::all_of(violations, may_depend_on_order)) return false;
  } while (std::ranges::next_permutation(plan.placement_order).found);
  return false;
}

TEST(Oracle, AgreesWithTheVerifierOnRandomPlans) {
  int valid = 0;
  int invalid = 0;
  for (const auto seed : seeds("NODESMITH_ORACLE_PROBLEMS", 500)) {
    const Problem problem = varied(small_problem(seed), seed);
    const LayoutRules rules(problem, {});
    Dice dice(seed);
    for (int round = 0; round < 5; ++round) {
      const Layout layout = random_layout(rules, dice);
      const Plan plan = rules.plan_of(layout);
      const bool is_valid = rules.is_valid(layout);
      ++(is_valid ? valid : invalid);
      ASSERT_EQ(is_valid,
                is_valid ? find_violations(problem, plan).empty() : passes_in_some_order(problem, plan))
          << "seed " << seed << '\n'
          << dump(problem) << dump(problem, plan) << ::testing::PrintToString(find_violations(problem, plan));
      Plan unordered = plan;
      unordered.placement_order.clear();
      ASSERT_EQ(is_valid, find_violations(problem, unordered).empty())
          << "seed " << seed << ", with no order\n"
          << dump(problem) << dump(problem, plan);
    }
  }
  EXPECT_GT(std::min(valid, invalid), (valid + invalid) / 5);
}

// Tries every pod on every node and on every launch.
void visit_every_layout(const LayoutRules& rules, const Layout& layout, std::span<const ShapeIndex> shapes,
                        const auto& visit) {
  if (shapes.empty()) return visit(layout);
  for (Index choice = 0; choice < layout.size() + rules.sites().size(); ++choice) {
    Layout next = layout;
    if (choice >= layout.size()) {
      next.push_back({static_cast<Index>(choice - layout.size())});
      if (!rules.sites()[next.back().site].is_new()) continue;
    }
    next[std::min<std::size_t>(choice, layout.size())].mix += rules.one_of_shape(shapes.front());
    visit_every_layout(rules, next, shapes.subspan(1), visit);
  }
}

TEST(Oracle, ShortcutsLoseNoPlan) {
  int compared = 0;
  for (const auto seed : seeds("NODESMITH_ORACLE_PROBLEMS", 500)) {
    const Problem problem = varied(small_problem(seed), seed);
    const LayoutRules rules(problem, {});
    const std::vector<ShapeIndex>& shapes = rules.members(rules.everyone());
    if (std::pow(rules.sites().size() + 2, shapes.size()) > 100'000) continue;
    const Exhaustive search(rules);
    std::map<Deviation, Cost> least;
    visit_every_layout(rules, empty_layout(problem), shapes, [&](const Layout& layout) {
      if (!rules.is_valid(layout) || !rules.may_buy(layout)) return;
      Cost& cost = least.try_emplace(search.deviation_of(layout), Goal::kAnyCost).first->second;
      cost = std::min(cost, search.cost_of(layout));
    });
    ASSERT_EQ(search.any({.placed = rules.everyone()}).has_value(), !least.empty()) << "seed " << seed;
    for (const auto& [most, unused] : least) {
      Cost expected = Goal::kAnyCost;
      for (const auto& [deviation, cost] : least)
        expected = deviation.is_within(most) ? std::min(expected, cost) : expected;
      ASSERT_EQ(search.cost_of(search.cheapest({.placed = rules.everyone(), .most = most}).value()), expected)
          << "seed " << seed;
      ++compared;
    }
  }
  EXPECT_GT(compared, 0);
}

ProblemBuilder two_sizes() {
  return ProblemBuilder()
      .instance_type("small", {.cpu = "2", .price = 1, .zones = {"a", "b"}})
      .instance_type("large", {.cpu = "4", .price = 3, .zones = {"a", "b"}});
}

// Puts the first pending pod on the first launch that has these labels.
Plan plan_on(const Problem& problem, const Labels& labels) {
  const LayoutRules rules(problem, {});
  Layout layout = empty_layout(problem);
  for (Index site = layout.size(); layout.size() == problem.nodes.size(); ++site) {
    if (Requirements::equal_to(labels).matches(rules.sites().at(site).labels)) layout.push_back({site, 1});
  }
  return rules.plan_of(layout);
}

const Labels kLarge = {{std::string(label::kInstanceType), "large"}};

TEST(OptimalityCheck, FindsPodsThatCouldBePlacedHighestPriorityFirst) {
  const Problem problem = two_sizes()
                              .pool({.name = "main", .limits = {{"nodes", 1}}})
                              .pods("low", 2, {.requests = resources({{"cpu", "2"}})})
                              .pods("high", 1, {.requests = resources({{"cpu", "4"}}), .priority = 1})
                              .build();
  const Counterexample found = OptimalityCheck(problem, plan_on(problem, kLarge)).that_places_more().value();
  EXPECT_THAT(found.plan.placement_order, ::testing::ElementsAre(2U));
}

TEST(OptimalityCheck, FindsACheaperPlanAndAFalseBound) {
  const Problem problem = two_sizes().pods("web", 1, {}).build();
  Plan plan = plan_on(problem, kLarge);
  EXPECT_EQ(OptimalityCheck(problem, plan).that_is_cheaper().value().plan.hourly_cost, 1);
  plan.lower_bound = 1;
  EXPECT_FALSE(OptimalityCheck(problem, plan).below_its_bound());
  plan.lower_bound = 1.001;
  EXPECT_TRUE(OptimalityCheck(problem, plan).below_its_bound());
}

TEST(OptimalityCheck, PutsWeightBeforePrice) {
  const Problem problem =
      two_sizes()
          .pool({.name = "light"})
          .pool({.name = "heavy", .weight = 1, .requirements = Requirements::equal_to(kLarge)})
          .pods("web", 1, {})
          .build();
  EXPECT_FALSE(OptimalityCheck(problem, plan_on(problem, Labels{{std::string(label::kNodePool), "heavy"}}))
                   .that_is_cheaper());
  EXPECT_EQ(OptimalityCheck(problem, plan_on(problem, Labels{})).that_steers_better().value().kind,
            "a heavier pool can launch a node");
}

TEST(OptimalityCheck, FindsAnEarlierTermAndAnExistingNodeThatFits) {
  const Problem terms =
      two_sizes()
          .pods("web", 1, {.required_terms = {{one_of(label::kZone, {"b"})}, {one_of(label::kZone, {"a"})}}})
          .build();
  EXPECT_EQ(OptimalityCheck(terms, plan_on(terms, kLarge)).that_steers_better().value().kind,
            "earlier required terms can be met");
  const Problem existing = two_sizes().node({.name = "old"}).pods("web", 1, {}).build();
  EXPECT_EQ(OptimalityCheck(existing, plan_on(existing, kLarge)).that_steers_better().value().kind,
            "an existing node has room");
}

}  // namespace
}  // namespace nodesmith::testing::oracle
