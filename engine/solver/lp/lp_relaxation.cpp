#include "solver/lp/lp_relaxation.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "solver/lp/facility_relaxation.hpp"
#include "solver/lp/small_types.hpp"
#include "solver/lp/supply_program.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// The program has a row for each resource in each supply. Treating several sites as one supply only relaxes
// it.
constexpr std::size_t kMostSupplies = 48;
// How finely the proportions of nodes, and of pods, are told apart.
constexpr double kNodeSteps = 7;
constexpr double kPodSteps = 23;

// With more lists of offerings than this, pooled supplies are slow to price and must be merged.
constexpr std::size_t kMostLists = 24;
constexpr int kFacilityRounds = 40;

// The demands that share sites with each other, and with no others.
class LpComponent {
 public:
  LpComponent(const Compiled& compiled, const LpRelaxation& problem, std::vector<Index> demands)
      : compiled_(compiled), problem_(problem), demands_(std::move(demands)), sites_(compiled.no_sites()) {
    program_.totals.resize(compiled.dims());
    for (const Index at : demands_) {
      const Demand& demand = problem.demands[at];
      sites_ |= demand.sites;
      add_times(program_.totals, demand.request, demand.pods);
      if (problem.small_type_fullness) small_types_.add(demand.request, demand.pods, demand.bulk);
    }

    add_supplies();
    add_pooled_demands();
    add_needs();
  }

  [[nodiscard]] bool is_trimmed() const { return is_trimmed_; }

  // Returns the bound.
  double solve(LpSolution& out, std::vector<LpSolution::DemandShare>* shares) {
    const SupplySolution solution = solve_supply_program(program_);

    for (const SiteIndex site : sites_) out.prices[site] = solution.prices[supplies_at_[site].front()];
    double bound = solution.constant;
    for (std::size_t at = 0; at < demands_.size(); ++at) {
      const Demand& demand = problem_.demands[demands_[at]];
      const auto request = demand.request;
      double value = std::numeric_limits<double>::infinity();
      for (const Index supply : program_.groups[program_.demands[pooled_of_[at]].group]) {
        value = std::min(value, worth(request, solution.prices[supply]));
      }
      bound += (out.values[demands_[at]] = value) * demand.pods;
    }
    if (shares != nullptr) share_out(solution, *shares);
    return std::max(0.0, bound);
  }

 private:
  Index supply_for(Index list, Index existing_site, std::uint64_t proportions) {
    const Index at = supply_names_.intern({list, existing_site, proportions}) % kMostSupplies;
    slot_at(program_.supplies, at).free.resize(compiled_.dims());
    return at;
  }

  std::vector<Index> supplies_of_list(Index list) {
    std::vector<Index> supplies;
    const OfferingList& offerings = compiled_.nodes.offering_lists[list];
    const auto [usable, is_trimmed] = small_types_.usable_on(offerings);
    is_trimmed_ = is_trimmed_ || is_trimmed;
    auto next = usable.begin();
    for (const Index entry : offerings.frontier) {
      const auto available = compiled_.available(offerings, entry);
      const Index at = supply_for(
          list, kNone,
          problem_.by_proportions ? proportions_of(compiled_, available, program_.totals, kNodeSteps) : 0);
      if (std::ranges::count(supplies, at) == 0) supplies.push_back(at);
      NodeSupply& supply = program_.supplies[at];
      supply.costs.push_back(offerings.entries[entry].price + problem_.node_cost);
      for (const double total : program_.totals) supply.available.push_back(std::min(*next++, total));
    }
    return supplies;
  }

  void add_supplies() {
    supplies_at_.resize(compiled_.nodes.sites.size());
    std::vector<Index> site_with(compiled_.nodes.offering_lists.size(), kNone);
    for (const SiteIndex at : sites_) {
      const Site& site = compiled_.site(at);
      if (compiled_.nodes.launch_sites.has(at)) {
        supplies_at_[at] = site_with[site.offering_list] == kNone
                               ? supplies_of_list(site.offering_list)
                               : supplies_at_[site_with[site.offering_list]];
        site_with[site.offering_list] = at;
        continue;
      }
      // Existing nodes have supplies of their own: a pod that is too large for them gets none of their space.
      supplies_at_[at] = {supply_for(kNone, at, 0)};
      std::vector<double>& free = program_.supplies[supplies_at_[at].front()].free;
      for (const HostIndex node : site.existing) add_times(free, compiled_.nodes.existing[node].available, 1);
    }
  }

  [[nodiscard]] std::vector<Index> supplies_of(const SiteSet& sites) const {
    std::vector<Index> supplies;
    for (const SiteIndex site : sites& sites_)
      supplies.insert(supplies.end(), supplies_at_[site].begin(), supplies_at_[site].end());
    std::ranges::sort(supplies);
    supplies.erase(std::unique(supplies.begin(), supplies.end()), supplies.end());
    return supplies;
  }

  // Pods of about the same proportions belong in the same supply, so the program sees only their sum.
  void add_pooled_demands() {
    Interner<SiteSet> site_sets;
    std::vector<Index> group_of_set;
    Interner<std::vector<Index>> groups;
    Interner<std::uint64_t> numbers;
    for (const Index at : demands_) {
      const Demand& demand = problem_.demands[at];
      const Index set = site_sets.intern(demand.sites);
      if (set == group_of_set.size()) group_of_set.push_back(groups.intern(supplies_of(demand.sites)));
      const Index group = group_of_set[set];
      const auto request = demand.request;
      const std::uint64_t proportions =
          groups[group].size() > 1 ? proportions_of(compiled_, request, program_.totals, kPodSteps) : 0;
      pooled_of_.push_back(numbers.intern((proportions << 32) | group));
      PooledDemand& pooled = slot_at(program_.demands, pooled_of_.back());
      pooled.group = group;
      pooled.load.resize(request.size());
      add_times(pooled.load, request, demand.pods);
    }
    program_.groups = groups.things();
  }

  void add_needs() {
    Interner<std::vector<Index>> seen;
    for (const NodeNeed& need : problem_.needs) {
      if (need.sites.empty() || !sites_.includes(need.sites)) continue;
      const std::vector<Index> supplies = supplies_of(need.sites);
      const Index at = seen.intern(supplies);
      if (at >= kMostSupplies) continue;
      SupplyNeed& row = slot_at(program_.needs, at);
      row = {supplies, std::max(row.nodes, need.nodes)};
    }
  }

  // Splits each pooled demand over its supplies as the solution does, in whole pods.
  void share_out(const SupplySolution& solution, std::vector<LpSolution::DemandShare>& shares) const {
    std::vector<std::vector<double>> owed(program_.demands.size());
    std::vector<double> loads(compiled_.nodes.sites.size());
    for (std::size_t at = 0; at < demands_.size(); ++at) {
      const Demand& demand = problem_.demands[demands_[at]];
      const std::vector<double>& fractions = solution.fractions[pooled_of_[at]];
      const std::vector<Index>& supplies = program_.groups[program_.demands[pooled_of_[at]].group];
      const double bulk = demand.bulk;
      std::vector<double>& due = owed[pooled_of_[at]];
      due.resize(supplies.size());
      for (std::size_t option = 0; option < due.size(); ++option)
        due[option] += fractions[option] * bulk * demand.pods;
      for (int left = demand.pods; left > 0;) {
        const auto option = std::ranges::max_element(due) - due.begin();
        const int pods = static_cast<int>(std::clamp<double>(std::round(due[option] / bulk), 1, left));
        // Of the sites that are alike, the busiest: fewer sites leave fewer half-empty nodes.
        SiteIndex site = kNone;
        for (const SiteIndex other : demand.sites) {
          if (supplies_at_[other].front() == supplies[option] &&
              (site == kNone || loads[other] > loads[site]))
            site = other;
        }
        shares.push_back({demands_[at], site, pods});
        loads[site] += pods * bulk;
        due[option] -= pods * bulk;
        left -= pods;
      }
    }
  }

  const Compiled& compiled_;
  const LpRelaxation& problem_;
  std::vector<Index> demands_;
  SiteSet sites_;
  SmallTypes small_types_{compiled_, problem_.small_type_fullness.value_or(1), demands_.size()};
  bool is_trimmed_ = false;

  Interner<std::tuple<Index, Index, std::uint64_t>> supply_names_;
  std::vector<std::vector<Index>> supplies_at_;  // By site.
  std::vector<Index> pooled_of_;
  SupplyProgram program_;
};

std::size_t count_lists(const Compiled& compiled, const SiteSet& sites) {
  std::vector<bool> is_used(compiled.nodes.offering_lists.size());
  for (const SiteIndex site : sites& compiled.nodes.launch_sites)
    is_used[compiled.site(site).offering_list] = true;
  return std::ranges::count(is_used, true);
}

double solve_by_facilities(const Compiled& compiled, const LpRelaxation& problem,
                           std::span<const Index> demands, LpSolution& out,
                           std::vector<LpSolution::DemandShare>* shares) {
  FacilityRelaxation relaxation(compiled, problem, demands);
  relaxation.program().solve(kFacilityRounds, Deadline({}));
  relaxation.write_prices(out.prices);
  if (shares != nullptr) {
    const std::vector<bool> all(relaxation.program().facilities().size(), true);
    for (const auto& [demand, facility, pods] : relaxation.shares(all))
      shares->push_back({demand, relaxation.offer_of(facility).site, pods});
  }
  return relaxation.evaluate(out.values);
}

}  // namespace

bool are_scattered(const Compiled& compiled, std::span<const Demand> demands) {
  if (compiled.nodes.offering_lists.size() <= kMostLists) return false;
  const auto narrow = std::ranges::count_if(demands, [&](const Demand& demand) {
    return 4 * static_cast<std::size_t>(demand.sites.count()) < compiled.nodes.sites.size();
  });
  SiteSet sites = compiled.no_sites();
  for (const Demand& demand : demands) sites |= demand.sites;
  return narrow > 1 && count_lists(compiled, sites) > kMostLists;
}

// Pod slots are left out: they go by size, not by kind.
std::uint64_t proportions_of(const Compiled& compiled, AmountSpan amounts, std::span<const double> totals,
                             double steps) {
  const auto share = [&](std::size_t dim) {
    const bool counts = totals[dim] > 0 && compiled.resources[dim] != resource::kPods;
    return counts ? std::min(1.0, static_cast<double>(amounts[dim]) * (1 / totals[dim])) : 0;
  };
  double size = 1e-300;
  for (std::size_t dim = 0; dim < amounts.size(); ++dim) size += share(dim);
  Hasher code;
  for (std::size_t dim = 0; dim < amounts.size(); ++dim)
    code.add(static_cast<int>(steps * share(dim) / size));
  return code.value();
}

LpSolution solve_relaxation(const Compiled& compiled, const LpRelaxation& problem, bool with_shares) {
  const std::vector<Index> roots = link_sites(compiled, problem.demands);
  Interner<Index> numbers;
  std::vector<std::vector<Index>> parts;
  for (Index at = 0; at < problem.demands.size(); ++at) {
    slot_at(parts, numbers.intern(roots[problem.demands[at].sites.first()])).push_back(at);
  }
  LpSolution solution{.values = std::vector<double>(problem.demands.size()),
                      .prices = std::vector<std::vector<double>>(compiled.nodes.sites.size())};
  std::vector<bool> is_pooled;
  for (const std::vector<Index>& part : parts) {
    SiteSet sites = compiled.no_sites();
    for (const Index demand : part) sites |= problem.demands[demand].sites;
    is_pooled.push_back(count_lists(compiled, sites) <= kMostLists);
  }
  solution.is_by_facilities = std::ranges::count(is_pooled, false) > 0;
  std::atomic<bool> is_trimmed = false;
  std::vector<double> bounds(parts.size());
  std::vector<std::vector<LpSolution::DemandShare>> shares(parts.size());
  parallel_for(parts.size(), 1, [&](Index at) {
    std::vector<LpSolution::DemandShare>* its_shares = with_shares ? &shares[at] : nullptr;
    if (!is_pooled[at]) {
      bounds[at] = solve_by_facilities(compiled, problem, parts[at], solution, its_shares);
      return;
    }
    LpComponent component(compiled, problem, std::move(parts[at]));
    bounds[at] = component.solve(solution, its_shares);
    if (component.is_trimmed()) is_trimmed = true;
  });
  solution.is_trimmed = is_trimmed;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    solution.bound += bounds[at];
    solution.shares.insert(solution.shares.end(), shares[at].begin(), shares[at].end());
  }
  return solution;
}

}  // namespace nodesmith::solver
