#pragma once

#include <optional>
#include <string>

#include "property/exhaustive.hpp"

namespace nodesmith::testing::oracle {

// A valid plan that proves another one wrong or not optimal.
struct Rival {
  std::string kind;  // Of fault; one of a few fixed phrases.
  Plan plan;
};

// Compares one valid plan with all others. docs/testing.md defines "optimal".
class Judge {
 public:
  Judge(const Problem& problem, const Plan& plan);

  [[nodiscard]] bool finds_it_valid() const { return law_.is_valid(layout_); }
  // Of the same plan: no node, and no option, is of a special type that its pods can do without.
  [[nodiscard]] bool finds_its_types_needed(const Plan& plan) const;

  // The cheapest of the plans that place most, if they place more than this one.
  [[nodiscard]] std::optional<Rival> that_places_more() const;
  [[nodiscard]] std::optional<Rival> below_its_bound() const;
  [[nodiscard]] std::optional<Rival> that_steers_better() const;
  [[nodiscard]] std::optional<Rival> that_is_cheaper() const;

 private:
  // Pods by priority, highest first: a greater list is a better one.
  [[nodiscard]] std::vector<int> rank_of(Crew crew) const;
  [[nodiscard]] bool is_sound_move(const Layout& moved) const;
  [[nodiscard]] std::optional<Rival> with_a_pod_on_an_existing_node() const;
  [[nodiscard]] std::optional<Rival> with_a_node_bought_elsewhere() const;

  Law law_;
  Exhaustive search_;
  Layout layout_;
  Crew placed_ = 0;
  double lower_bound_;
};

}  // namespace nodesmith::testing::oracle
