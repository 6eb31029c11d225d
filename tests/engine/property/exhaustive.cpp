#include "property/exhaustive.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace nodesmith::testing::oracle {

Straying Straying::operator+(const Straying& other) const {
  return {later_terms + other.later_terms, on_new_nodes + other.on_new_nodes,
          lighter_pools + other.lighter_pools, on_paid_nodes + other.on_paid_nodes};
}

bool Straying::is_within(const Straying& most) const {
  return later_terms <= most.later_terms && on_new_nodes <= most.on_new_nodes &&
         lighter_pools <= most.lighter_pools && on_paid_nodes <= most.on_paid_nodes;
}

std::int64_t Cost::price_of(double hourly) { return std::llround(hourly * 1e6); }

// Depth first: a crew for each existing node, then new nodes until no pod is left.
class Exhaustive::Search {
 public:
  Search(const Exhaustive& exhaustive, const Goal& goal)
      : exhaustive_(exhaustive), law_(exhaustive.law_), goal_(goal) {
    for (NodeIndex node = 0; node < law_.problem().nodes.size(); ++node) layout_.push_back({node});
    launches_.resize(law_.problem().shapes.size());
    for (const Choice& choice : exhaustive.launches_) {
      if (law_.contains(goal.placed, choice.stay.crew))
        launches_[law_.members(choice.stay.crew).front()].push_back(&choice);
    }
  }

  std::optional<Layout> run() {
    return fill_existing(0, goal_.placed, {}) ? std::optional(layout_) : std::nullopt;
  }

 private:
  bool fill_existing(Index node, Crew left, const Straying& straying) {
    if (!straying.is_within(goal_.most) || !law_.can_grow(layout_)) return false;
    if (node == law_.problem().nodes.size()) return launch(left, 0, {}, straying);
    for (Crew rest = 0; rest <= left; ++rest) {
      const Stay stay{node, left - rest};
      if (!law_.contains(left, stay.crew) || !law_.allows(stay)) continue;
      layout_[node] = stay;
      if (fill_existing(node + 1, rest, straying + exhaustive_.choice_of(stay).straying)) return true;
    }
    layout_[node].crew = 0;
    return false;
  }

  // The next node holds a pod of the first shape left. Nodes for one such shape come in list order, from
  // `first` on, so no set of nodes is visited twice.
  bool launch(Crew left, std::size_t first, const Cost& cost, const Straying& straying) {
    if (left == 0) return cost < goal_.below && law_.has_order(layout_);
    const ShapeIndex shape = law_.members(left).front();
    for (std::size_t at = first; at < launches_[shape].size(); ++at) {
      const Choice& choice = *launches_[shape][at];
      if (!law_.contains(left, choice.stay.crew)) continue;
      const Crew rest = left - choice.stay.crew;
      if (cost + choice.cost + exhaustive_.least_cost_[rest] >= goal_.below ||
          !(straying + choice.straying).is_within(goal_.most))
        continue;
      layout_.push_back(choice.stay);
      const bool same_shape_next = rest != 0 && law_.members(rest).front() == shape;
      if (law_.can_grow(layout_) &&
          launch(rest, same_shape_next ? at : 0, cost + choice.cost, straying + choice.straying))
        return true;
      layout_.pop_back();
    }
    return false;
  }

  const Exhaustive& exhaustive_;
  const Law& law_;
  Goal goal_;
  Layout layout_;
  std::vector<std::vector<const Choice*>> launches_;  // By the first shape of their crew.
};

Exhaustive::Exhaustive(const Law& law) : law_(law), weights_(law.problem().shapes.size()) {
  const auto first_launch = law.problem().nodes.next_index();
  std::map<std::vector<Amount>, std::vector<Index>> alike;
  for (Index site = first_launch; site < law.sites().size(); ++site) {
    alike[law.signature(site)].push_back(site);
    for (const ShapeIndex shape : law.members(law.everyone())) {
      if (law.may_buy(Stay{site, law.one_of_shape(shape)}))
        weights_[shape].insert(law.problem().pools[law.sites()[site].launch.pool].weight);
    }
  }
  for (const auto& [signature, sites] : alike) {
    for (Crew crew = 1; crew <= law.everyone(); ++crew) add_launches(sites, crew);
  }
  std::ranges::stable_sort(launches_, {}, &Choice::cost);
  least_cost_.assign(law.everyone() + 1, Goal::kAnyCost);
  least_cost_[0] = {};
  for (Crew crew = 1; crew <= law.everyone(); ++crew) {
    for (const Choice& choice : launches_) {
      if (law.contains(crew, choice.stay.crew))
        least_cost_[crew] = std::min(least_cost_[crew], choice.cost + least_cost_[crew - choice.stay.crew]);
    }
  }
}

void Exhaustive::add_launches(const std::vector<Index>& alike_sites, Crew crew) {
  std::vector<Choice> choices;
  for (const Index site : alike_sites) {
    if (law_.may_buy(Stay{site, crew})) choices.push_back(choice_of({site, crew}));
  }
  std::ranges::stable_sort(choices, {},
                           [](const Choice& choice) { return std::tie(choice.cost, choice.straying); });
  const auto first_kept = std::ssize(launches_);
  for (const Choice& choice : choices) {
    const auto is_as_good = [&](const Choice& cheaper) {
      return cheaper.straying.is_within(choice.straying);
    };
    if (std::none_of(launches_.begin() + first_kept, launches_.end(), is_as_good))
      launches_.push_back(choice);
  }
}

Exhaustive::Choice Exhaustive::choice_of(const Stay& stay) const {
  const Site& site = law_.sites()[stay.site];
  const std::vector<Index>& shapes = law_.members(stay.crew);
  Choice choice{stay};
  for (const ShapeIndex shape : shapes) {
    const NodeTerms& terms = law_.problem().shapes[shape].required_terms;
    const auto met = std::ranges::find_if(
        terms, [&](const Requirements& term) { return term.matches(site.labels, site.name); });
    choice.straying.later_terms += static_cast<int>(met - terms.begin());
  }
  if (!site.is_new()) return choice;
  const int pods = static_cast<int>(shapes.size());
  const int weight = law_.problem().pools[site.launch.pool].weight;
  std::ptrdiff_t heavier = Straying::kAny;
  for (const ShapeIndex shape : shapes)
    heavier = std::min(heavier, std::distance(weights_[shape].upper_bound(weight), weights_[shape].end()));
  choice.cost = {Cost::price_of(site.launch.price), 1};
  choice.straying.on_new_nodes = pods;
  choice.straying.lighter_pools = pods * static_cast<int>(heavier);
  choice.straying.on_paid_nodes = site.is_reserved() ? 0 : pods;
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
  for (const Stay& stay : layout) total = total + choice_of(stay).cost;
  return total;
}

Straying Exhaustive::straying_of(const Layout& layout) const {
  Straying total;
  for (const Stay& stay : layout) total = total + choice_of(stay).straying;
  return total;
}

}  // namespace nodesmith::testing::oracle
