#include "property/optimality.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

namespace nodesmith::testing::oracle {

OptimalityCheck::OptimalityCheck(const Problem& problem, const Plan& plan)
    : rules_(problem, plan),
      search_(rules_),
      layout_(rules_.layout_of(plan)),
      lower_bound_(plan.lower_bound) {
  for (const Assignment& assigned : layout_) placed_ += assigned.mix;
}

bool OptimalityCheck::finds_its_types_needed(const Plan& plan) const {
  const auto launches = std::span(layout_).last(plan.new_nodes.size());
  return std::ranges::equal(launches, plan.new_nodes, [&](const Assignment& assigned, const NewNode& node) {
    const std::set<Index> types = rules_.types_to_buy(node.launch->pool, assigned.mix);
    return rules_.may_buy(assigned) &&
           std::ranges::all_of(*node.instance_type_options, [&](Index type) { return types.contains(type); });
  });
}

std::vector<int> OptimalityCheck::rank_of(PodMix mix) const {
  std::vector<int> priorities;
  for (const ShapeIndex shape : rules_.members(mix))
    priorities.push_back(rules_.problem().shapes[shape].priority);
  std::ranges::sort(priorities, std::greater{});
  return priorities;
}

std::optional<Counterexample> OptimalityCheck::that_places_more() const {
  std::multimap<std::vector<int>, PodMix, std::greater<>> better;
  for (PodMix mix = 0; mix <= rules_.everyone(); ++mix) {
    if (rank_of(mix) > rank_of(placed_)) better.emplace(rank_of(mix), mix);
  }
  for (const auto& [rank, mix] : better) {
    if (const auto found = search_.cheapest({.placed = mix}))
      return Counterexample{"more pods can be placed", rules_.plan_of(*found)};
  }
  return std::nullopt;
}

std::optional<Counterexample> OptimalityCheck::below_its_bound() const {
  const auto found = search_.cheapest({.placed = placed_, .below = {Cost::price_of(lower_bound_)}});
  return found ? std::optional(Counterexample{"a plan costs less than the bound", rules_.plan_of(*found)})
               : std::nullopt;
}

bool OptimalityCheck::is_sound_move(const Layout& moved) const {
  return rules_.is_valid(moved) && rules_.may_buy(moved) &&
         search_.deviation_of(moved).later_terms <= search_.deviation_of(layout_).later_terms;
}

std::optional<Counterexample> OptimalityCheck::with_a_pod_on_an_existing_node() const {
  const std::size_t existing = rules_.problem().nodes.size();
  for (std::size_t from = existing; from < layout_.size(); ++from) {
    for (const ShapeIndex shape : rules_.members(layout_[from].mix)) {
      for (std::size_t to = 0; to < existing; ++to) {
        Layout moved = layout_;
        moved[to].mix += rules_.one_of_shape(shape);
        moved[from].mix -= rules_.one_of_shape(shape);
        if (moved[from].mix == 0) moved.erase(moved.begin() + static_cast<std::ptrdiff_t>(from));
        if (is_sound_move(moved)) return Counterexample{"an existing node has room", rules_.plan_of(moved)};
      }
    }
  }
  return std::nullopt;
}

std::optional<Counterexample> OptimalityCheck::with_a_node_bought_elsewhere() const {
  const auto weight_of = [&](const Site& site) { return rules_.problem().pools[site.launch.pool].weight; };
  const auto existing = rules_.problem().nodes.next_index();
  for (std::size_t node = existing; node < layout_.size(); ++node) {
    const Site& now = rules_.sites()[layout_[node].site];
    Layout moved = layout_;
    for (Index site = existing; site < rules_.sites().size(); ++site) {
      const Site& other = rules_.sites()[site];
      moved[node].site = site;
      if (weight_of(other) > weight_of(now) && is_sound_move(moved))
        return Counterexample{"a heavier pool can launch a node", rules_.plan_of(moved)};
      if (weight_of(other) == weight_of(now) && other.is_reserved() && !now.is_reserved() &&
          is_sound_move(moved))
        return Counterexample{"a reservation can replace a paid node", rules_.plan_of(moved)};
    }
  }
  return std::nullopt;
}

std::optional<Counterexample> OptimalityCheck::that_steers_better() const {
  Goal earlier_terms{.placed = placed_};
  earlier_terms.most.later_terms = search_.deviation_of(layout_).later_terms - 1;
  if (const auto found = search_.any(earlier_terms))
    return Counterexample{"earlier required terms can be met", rules_.plan_of(*found)};
  if (auto found = with_a_pod_on_an_existing_node()) return found;
  return with_a_node_bought_elsewhere();
}

std::optional<Counterexample> OptimalityCheck::that_is_cheaper() const {
  const Cost cost = search_.cost_of(layout_);
  Goal goal{.most = search_.deviation_of(layout_), .below = cost};
  std::optional<Counterexample> best;
  for (goal.placed = 0; goal.placed <= rules_.everyone(); ++goal.placed) {
    const auto found = rank_of(goal.placed) == rank_of(placed_) ? search_.cheapest(goal) : std::nullopt;
    if (!found) continue;
    goal.below = search_.cost_of(*found);
    best = {goal.below.price == cost.price ? "fewer nodes cost the same"
            : goal.placed == placed_       ? "the same pods cost less"
                                           : "as many other pods cost less",
            rules_.plan_of(*found)};
  }
  return best;
}

}  // namespace nodesmith::testing::oracle
