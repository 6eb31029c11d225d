#pragma once

#include <optional>
#include <string>

#include "property/exhaustive.hpp"

namespace nodesmith::testing::oracle {

// A valid plan that proves another one wrong or not optimal.
struct Counterexample {
  std::string kind;  // One of a few fixed phrases.
  Plan plan;
};

// Compares one valid plan with all others. docs/testing.md defines "optimal".
class OptimalityCheck {
 public:
  OptimalityCheck(const Problem& problem, const Plan& plan);

  [[nodiscard]] bool finds_it_valid() const { return rules_.is_valid(layout_); }
  // Of the same plan: no node, and no option, is of a special type that its pods can do without.
  [[nodiscard]] bool finds_its_types_needed(const Plan& plan) const;

  // The cheapest of the plans that place most, if they place more than this one.
  [[nodiscard]] std::optional<Counterexample> that_places_more() const;
  [[nodiscard]] std::optional<Counterexample> below_its_bound() const;
  [[nodiscard]] std::optional<Counterexample> that_steers_better() const;
  [[nodiscard]] std::optional<Counterexample> that_is_cheaper() const;

 private:
  // Pods by priority, highest first: a greater list is a better one.
  [[nodiscard]] std::vector<int> rank_of(PodMix mix) const;
  [[nodiscard]] bool is_sound_move(const Layout& moved) const;
  [[nodiscard]] std::optional<Counterexample> with_a_pod_on_an_existing_node() const;
  [[nodiscard]] std::optional<Counterexample> with_a_node_bought_elsewhere() const;

  LayoutRules rules_;
  Exhaustive search_;
  Layout layout_;
  PodMix placed_ = 0;
  double lower_bound_;
};

}  // namespace nodesmith::testing::oracle
