#include "property/exhaustive.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace nodesmith::testing::oracle {

Deviation Deviation::operator+(const Deviation& other) const {
  return {later_terms + other.later_terms, on_new_nodes + other.on_new_nodes,
          lighter_pools + other.lighter_pools, on_paid_nodes + other.on_paid_nodes};
}

bool Deviation::is_within(const Deviation& most) const {
  return later_terms <= most.later_terms && on_new_nodes <= most.on_new_nodes &&
         lighter_pools <= most.lighter_pools && on_paid_nodes <= most.on_paid_nodes;
}

std::int64_t Cost::price_of(double hourly) { return std::llround(hourly * 1e6); }

// Depth first: a mix for each existing node, then new nodes until no pod is left.
class Exhaustive::Search {
 public:
  Search(const Exhaustive& exhaustive, const Goal& goal)
      : exhaustive_(exhaustive), rules_(exhaustive.rules_), goal_(goal) {
    for (NodeIndex node = 0; node < rules_.problem().nodes.size(); ++node) layout_.push_back({node});
    launches_.resize(rules_.problem().shapes.size());
    for (const Choice& choice : exhaustive.launches_) {
      if (rules_.contains(goal.placed, choice.assigned.mix))
        launches_[rules_.members(choice.assigned.mix).front()].push_back(&choice);
    }
  }

  std::optional<Layout> run() {
    return fill_existing(0, goal_.placed, {}) ? std::optional(layout_) : std::nullopt;
  }

 private:
  bool fill_existing(Index node, PodMix left, const Deviation& deviation) {
    if (!deviation.is_within(goal_.most) || !rules_.can_grow(layout_)) return false;
    if (node == rules_.problem().nodes.size()) return launch(left, 0, {}, deviation);
    for (PodMix rest = 0; rest <= left; ++rest) {
      const Assignment assigned{node, left - rest};
      if (!rules_.contains(left, assigned.mix) || !rules_.allows(assigned)) continue;
      layout_[node] = assigned;
      if (fill_existing(node + 1, rest, deviation + exhaustive_.choice_of(assigned).deviation)) return true;
    }
    layout_[node].mix = 0;
    return false;
  }

  // The next node holds a pod of the first shape left. Nodes for one such shape come in list order, from
  // `first` on, so no set of nodes is visited twice.
  bool launch(PodMix left, std::size_t first, const Cost& cost, const Deviation& deviation) {
    if (left == 0) return cost < goal_.below && rules_.has_order(layout_);
    const ShapeIndex shape = rules_.members(left).front();
    for (std::size_t at = first; at < launches_[shape].size(); ++at) {
      const Choice& choice = *launches_[shape][at];
      if (!rules_.contains(left, choice.assigned.mix)) continue;
      const PodMix rest = left - choice.assigned.mix;
      if (cost + choice.cost + exhaustive_.least_cost_[rest] >= goal_.below ||
          !(deviation + choice.deviation).is_within(goal_.most))
        continue;
      layout_.push_back(choice.assigned);
      const bool same_shape_next = rest != 0 && rules_.members(rest).front() == shape;
      if (rules_.can_grow(layout_) &&
          launch(rest, same_shape_next ? at : 0, cost + choice.cost, deviation + choice.deviation))
        return true;
      layout_.pop_back();
    }
    return false;
  }

  const Exhaustive& exhaustive_;
  const LayoutRules& rules_;
  Goal goal_;
  Layout layout_;
  std::vector<std::vector<const Choice*>> launches_;  // By the first shape of their mix.
};

Exhaustive::Exhaustive(const LayoutRules& rules) : rules_(rules), weights_(rules.problem().shapes.size()) {
  const auto first_launch = rules.problem().nodes.next_index();
  std::map<std::vector<Amount>, std::vector<Index>> alike;
  for (Index site = first_launch; site < rules.sites().size(); ++site) {
    alike[rules.signature(site)].push_back(site);
    for (const ShapeIndex shape : rules.members(rules.everyone())) {
      if (rules.may_buy(Assignment{site, rules.one_of_shape(shape)}))
        weights_[shape].insert(rules.problem().pools[rules.sites()[site].launch.pool].weight);
    }
  }
  for (const auto& [signature, sites] : alike) {
    for (PodMix mix = 1; mix <= rules.everyone(); ++mix) add_launches(sites, mix);
  }
  std::ranges::stable_sort(launches_, {}, &Choice::cost);
  least_cost_.assign(rules.everyone() + 1, Goal::kAnyCost);
  least_cost_[0] = {};
  for (PodMix mix = 1; mix <= rules.everyone(); ++mix) {
    for (const Choice& choice : launches_) {
      if (rules.contains(mix, choice.assigned.mix))
        least_cost_[mix] = std::min(least_cost_[mix], choice.cost + least_cost_[mix - choice.assigned.mix]);
    }
  }
}

void Exhaustive::add_launches(const std::vector<Index>& alike_sites, PodMix mix) {
  std::vector<Choice> choices;
  for (const Index site : alike_sites) {
    if (rules_.may_buy(Assignment{site, mix})) choices.push_back(choice_of({site, mix}));
  }
  std::ranges::stable_sort(choices, {},
                           [](const Choice& choice) { return std::tie(choice.cost, choice.deviation); });
  const auto first_kept = std::ssize(launches_);
  for (const Choice& choice : choices) {
    const auto is_as_good = [&](const Choice& cheaper) {
      return cheaper.deviation.is_within(choice.deviation);
    };
    if (std::none_of(launches_.begin() + first_kept, launches_.end(), is_as_good))
      launches_.push_back(choice);
  }
}

Exhaustive::Choice Exhaustive::choice_of(const Assignment& assigned) const {
  const Site& site = rules_.sites()[assigned.site];
  const std::vector<ShapeIndex>& shapes = rules_.members(assigned.mix);
  Choice choice{assigned};
  for (const ShapeIndex shape : shapes) {
    const NodeTerms& terms = rules_.problem().shapes[shape].required_terms;
    const auto met = std::ranges::find_if(
        terms, [&](const Requirements& term) { return term.matches(site.labels, site.name); });
    choice.deviation.later_terms += static_cast<int>(met - terms.begin());
  }
  if (!site.is_new()) return choice;
  const int pods = static_cast<int>(shapes.size());
  const int weight = rules_.problem().pools[site.launch.pool].weight;
  std::ptrdiff_t heavier = Deviation::kAny;
  for (const ShapeIndex shape : shapes)
    heavier = std::min(heavier, std::distance(weights_[shape].upper_bound(weight), weights_[shape].end()));
  choice.cost = {Cost::price_of(site.launch.price), 1};
  choice.deviation.on_new_nodes = pods;
  choice.deviation.lighter_pools = pods * static_cast<int>(heavier);
  choice.deviation.on_paid_nodes = site.is_reserved() ? 0 : pods;
  return choice;
}

std::optional<Layout> Exhaustive::any(const Goal& goal) const { return Search(*this, goal).run(); }

std::optional<Layout> Exhaustive::cheapest(Goal goal) const {
  std::optional<Layout> best;
  while (std::optional<Layout> better = any(goal)) {
    goal.below = cost_of(*better);
    best = std::move(better);
  }
  return best;
}

Cost Exhaustive::cost_of(const Layout& layout) const {
  Cost total;
  for (const Assignment& assigned : layout) total = total + choice_of(assigned).cost;
  return total;
}

Deviation Exhaustive::deviation_of(const Layout& layout) const {
  Deviation total;
  for (const Assignment& assigned : layout) total = total + choice_of(assigned).deviation;
  return total;
}

}  // namespace nodesmith::testing::oracle
