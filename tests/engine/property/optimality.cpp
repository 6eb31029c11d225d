#include "property/optimality.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

namespace nodesmith::testing::oracle {

Judge::Judge(const Problem& problem, const Plan& plan)
    : law_(problem, plan), search_(law_), layout_(law_.layout_of(plan)), lower_bound_(plan.lower_bound) {
  for (const Stay& stay : layout_) placed_ += stay.crew;
}

bool Judge::finds_its_types_needed(const Plan& plan) const {
  const auto launches = std::span(layout_).last(plan.new_nodes.size());
  return std::ranges::equal(launches, plan.new_nodes, [&](const Stay& stay, const NewNode& node) {
    const std::set<Index> types = law_.types_to_buy(node.launch->pool, stay.crew);
    return law_.may_buy(stay) &&
           std::ranges::all_of(*node.instance_type_options, [&](Index type) { return types.contains(type); });
  });
}

std::vector<int> Judge::rank_of(Crew crew) const {
  std::vector<int> priorities;
  for (const ShapeIndex shape : law_.members(crew))
    priorities.push_back(law_.problem().shapes[shape].priority);
  std::ranges::sort(priorities, std::greater{});
  return priorities;
}

std::optional<Rival> Judge::that_places_more() const {
  std::multimap<std::vector<int>, Crew, std::greater<>> better;
  for (Crew crew = 0; crew <= law_.everyone(); ++crew) {
    if (rank_of(crew) > rank_of(placed_)) better.emplace(rank_of(crew), crew);
  }
  for (const auto& [rank, crew] : better) {
    if (const auto found = search_.cheapest({.placed = crew}))
      return Rival{"more pods can be placed", law_.plan_of(*found)};
  }
  return std::nullopt;
}

std::optional<Rival> Judge::below_its_bound() const {
  const auto found = search_.cheapest({.placed = placed_, .below = {Cost::price_of(lower_bound_)}});
  return found ? std::optional(Rival{"a plan costs less than the bound", law_.plan_of(*found)})
               : std::nullopt;
}

bool Judge::is_sound_move(const Layout& moved) const {
  return law_.is_valid(moved) && law_.may_buy(moved) &&
         search_.straying_of(moved).later_terms <= search_.straying_of(layout_).later_terms;
}

std::optional<Rival> Judge::with_a_pod_on_an_existing_node() const {
  const std::size_t existing = law_.problem().nodes.size();
  for (std::size_t from = existing; from < layout_.size(); ++from) {
    for (const ShapeIndex shape : law_.members(layout_[from].crew)) {
      for (std::size_t to = 0; to < existing; ++to) {
        Layout moved = layout_;
        moved[to].crew += law_.one_of_shape(shape);
        moved[from].crew -= law_.one_of_shape(shape);
        if (moved[from].crew == 0) moved.erase(moved.begin() + static_cast<std::ptrdiff_t>(from));
        if (is_sound_move(moved)) return Rival{"an existing node has room", law_.plan_of(moved)};
      }
    }
  }
  return std::nullopt;
}

std::optional<Rival> Judge::with_a_node_bought_elsewhere() const {
  const auto weight_of = [&](const Site& site) { return law_.problem().pools[site.launch.pool].weight; };
  const auto existing = law_.problem().nodes.next_index();
  for (std::size_t node = existing; node < layout_.size(); ++node) {
    const Site& now = law_.sites()[layout_[node].site];
    Layout moved = layout_;
    for (Index site = existing; site < law_.sites().size(); ++site) {
      const Site& other = law_.sites()[site];
      moved[node].site = site;
      if (weight_of(other) > weight_of(now) && is_sound_move(moved))
        return Rival{"a heavier pool can launch a node", law_.plan_of(moved)};
      if (weight_of(other) == weight_of(now) && other.is_reserved() && !now.is_reserved() &&
          is_sound_move(moved))
        return Rival{"a reservation can replace a paid node", law_.plan_of(moved)};
    }
  }
  return std::nullopt;
}

std::optional<Rival> Judge::that_steers_better() const {
  Goal earlier_terms{.placed = placed_};
  earlier_terms.most.later_terms = search_.straying_of(layout_).later_terms - 1;
  if (const auto found = search_.any(earlier_terms))
    return Rival{"earlier required terms can be met", law_.plan_of(*found)};
  if (auto rival = with_a_pod_on_an_existing_node()) return rival;
  return with_a_node_bought_elsewhere();
}

std::optional<Rival> Judge::that_is_cheaper() const {
  const Cost cost = search_.cost_of(layout_);
  Goal goal{.most = search_.straying_of(layout_), .below = cost};
  std::optional<Rival> best;
  for (goal.placed = 0; goal.placed <= law_.everyone(); ++goal.placed) {
    const auto found = rank_of(goal.placed) == rank_of(placed_) ? search_.cheapest(goal) : std::nullopt;
    if (!found) continue;
    goal.below = search_.cost_of(*found);
    best = {goal.below.price == cost.price ? "fewer nodes cost the same"
            : goal.placed == placed_       ? "the same pods cost less"
                                           : "as many other pods cost less",
            law_.plan_of(*found)};
  }
  return best;
}

}  // namespace nodesmith::testing::oracle
