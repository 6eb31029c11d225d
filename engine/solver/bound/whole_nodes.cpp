#include "solver/bound/whole_nodes.hpp"

#include <algorithm>
#include <limits>

namespace nodesmith::solver {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Beyond this many of the cheapest node, rounding to whole ones changes little.
constexpr double kMostNodes = 64;
constexpr std::size_t kMostSiteSets = 24;

// Pods that can go only to some sites need the resources of the nodes there, and at least one node each.
struct CoveringRow {
  SiteSet sites;
  std::vector<double> missing;  // Of each resource, and last of nodes.
  std::vector<Index> choices;   // The nodes that serve it, cheapest first.
  std::vector<double> rates;    // The lowest price of a unit of each, among those.
};

struct NodeKind {
  double price = 0;
  std::vector<double> supply;
  std::vector<Index> conditions;
};

// Searches for the cheapest set of nodes that meets every condition, under a rising ceiling. When the work
// runs out, the lowest cost that the last complete search had to cut off is proved.
class Covering {
 public:
  Covering(const Compiled& compiled, const LpRelaxation& problem, std::int64_t work, const Deadline& deadline)
      : compiled_(compiled), deadline_(deadline), work_(work) {
    add_conditions(problem);
    add_choices();
  }

  double solve(double floor) {
    double proved = 0;
    for (double step = 0.01; work_ > 0; step *= 1.5) {
      ceiling_ = std::max(proved, floor) * (1 + step);
      cut_off_ = found_ = kInfinity;
      branch(0, kNone, 0);
      if (work_ <= 0 || std::min(found_, cut_off_) == kInfinity) break;
      if (found_ < kInfinity) return found_;
      proved = cut_off_;
    }
    return proved;
  }

 private:
  void add_conditions(const LpRelaxation& problem) {
    Interner<SiteSet> sets;
    SiteSet everywhere = compiled_.no_sites();
    for (const Demand& demand : problem.demands) {
      everywhere |= demand.sites;
      if (sets.size() < kMostSiteSets) sets.intern(demand.sites);
    }
    sets.intern(everywhere);
    const std::size_t dims = compiled_.dims();
    for (const SiteSet& sites : sets.things()) {
      CoveringRow condition{sites, std::vector<double>(dims + 1)};
      for (const Demand& demand : problem.demands) {
        if (!sites.includes(demand.sites)) continue;
        if (compiled_.nodes.launch_sites.includes(demand.sites)) condition.missing[dims] = 1;
        add_times(condition.missing, demand.request, demand.pods);
      }
      for (const NodeNeed& need : problem.needs) {
        if (sites.includes(need.sites))
          condition.missing[dims] = std::max(condition.missing[dims], need.nodes);
      }
      for (const SiteIndex site : sites) {
        for (const HostIndex node : compiled_.site(site).existing)
          add_times(condition.missing, compiled_.nodes.existing[node].available, -1);
      }
      conditions_.push_back(std::move(condition));
    }
    std::ranges::stable_sort(conditions_, {},
                             [](const CoveringRow& condition) { return condition.sites.count(); });
  }

  void add_choices() {
    const SiteSet& everywhere = conditions_.back().sites;
    for (const SiteIndex site : everywhere& compiled_.nodes.launch_sites) {
      std::vector<Index> served;
      for (Index at = 0; at < conditions_.size(); ++at) {
        if (conditions_[at].sites.has(site)) served.push_back(at);
      }
      const OfferingList& offerings = compiled_.offerings_at(site);
      for (const Index entry : offerings.frontier) {
        const auto available = compiled_.available(offerings, entry);
        choices_.push_back({offerings.entries[entry].price, {available.begin(), available.end()}, served});
        choices_.back().supply.push_back(1);
      }
    }
    std::ranges::stable_sort(choices_, {}, &NodeKind::price);
    for (Index at = 0; at < choices_.size(); ++at) {
      const NodeKind& choice = choices_[at];
      const auto matches = [&](Index other) {
        return std::ranges::includes(choices_[other].conditions, choice.conditions) &&
               std::ranges::equal(choice.supply, choices_[other].supply, std::less_equal());
      };
      if (std::any_of(conditions_.back().choices.rbegin(), conditions_.back().choices.rend(), matches))
        continue;
      for (const Index served : choice.conditions) {
        CoveringRow& condition = conditions_[served];
        condition.choices.push_back(at);
        condition.rates.resize(choice.supply.size(), kInfinity);
        for (std::size_t dim = 0; dim < choice.supply.size(); ++dim) {
          if (choice.supply[dim] > 0)
            condition.rates[dim] = std::min(condition.rates[dim], choice.price / choice.supply[dim]);
        }
      }
    }
  }

  // At least what it costs to meet the condition; negative if it is met.
  [[nodiscard]] double price_of_missing(const CoveringRow& condition) const {
    double least = -1;
    for (std::size_t dim = 0; dim < condition.missing.size(); ++dim) {
      if (condition.missing[dim] < 0.5) continue;
      if (condition.choices.empty()) return kInfinity;
      least = std::max(
          {least, condition.missing[dim] * condition.rates[dim], choices_[condition.choices.front()].price});
    }
    return least;
  }

  // Nodes bought in a row for the same condition come in order, the most expensive first.
  void branch(double spent, Index last_condition, std::size_t last_choice) {
    work_ -= 4 * std::ssize(conditions_);
    if (++branches_ % 1024 == 0 && deadline_.is_over()) work_ = 0;
    Index unmet = kNone;
    double ahead = 0;
    double apart = 0;
    SiteSet counted = compiled_.no_sites();
    for (Index at = 0; at < conditions_.size(); ++at) {
      const double price = price_of_missing(conditions_[at]);
      if (price < 0) continue;
      unmet = std::min(unmet, at);
      if (!counted.intersects(conditions_[at].sites)) {
        counted |= conditions_[at].sites;
        apart += price;
      }
      ahead = std::max({ahead, apart, price});
    }
    if (spent + ahead > ceiling_) {
      cut_off_ = std::min(cut_off_, spent + ahead);
    } else if (unmet == kNone) {
      ceiling_ = (found_ = spent) * (1 - 1e-12);
    } else {
      buy_for(unmet, spent, unmet == last_condition ? last_choice + 1 : conditions_[unmet].choices.size());
    }
  }

  void buy_for(Index unmet, double spent, std::size_t choices) {
    for (std::size_t at = 0; at < choices && work_ > 0; ++at) {
      const NodeKind& choice = choices_[conditions_[unmet].choices[at]];
      if (spent + choice.price > ceiling_) {
        cut_off_ = std::min(cut_off_, spent + choice.price);
        return;
      }
      supply(choice, 1);
      branch(spent + choice.price, unmet, at);
      supply(choice, -1);
    }
  }

  void supply(const NodeKind& choice, double times) {
    for (const Index served : choice.conditions) {
      for (std::size_t dim = 0; dim < choice.supply.size(); ++dim)
        conditions_[served].missing[dim] -= times * choice.supply[dim];
    }
  }

  const Compiled& compiled_;
  const Deadline& deadline_;
  std::int64_t work_;
  std::int64_t branches_ = 0;
  std::vector<CoveringRow> conditions_;  // The narrowest first; the last has every site.
  std::vector<NodeKind> choices_;
  double ceiling_ = 0;
  double cut_off_ = 0;
  double found_ = 0;
};

}  // namespace

double bound_with_whole_nodes(const Compiled& compiled, const LpRelaxation& problem, const LpSolution& lp,
                              std::int64_t work, const Deadline& deadline) {
  SiteSet sites = compiled.no_sites();
  for (const Demand& demand : problem.demands) sites |= demand.sites;
  sites &= compiled.nodes.launch_sites;
  double cheapest = kInfinity;
  for (const SiteIndex site : sites) cheapest = std::min(cheapest, compiled.price({site, 0}));
  // Sums of amounts are exact in a double only up to 2^53.
  const bool is_exact =
      std::ranges::all_of(compiled.demand, [](Amount total) { return total < (Amount{1} << 46); });
  if (sites.empty() || sites.count() > 64 || cheapest <= 0 || lp.bound > kMostNodes * cheapest || !is_exact)
    return 0;
  return Covering(compiled, problem, work / 16, deadline).solve(lp.bound);
}

}  // namespace nodesmith::solver
