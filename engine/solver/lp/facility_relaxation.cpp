#include "solver/lp/facility_relaxation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

namespace nodesmith::solver {
namespace {

// Demands with more arcs than this share a client with those that fit the same facilities and have about the
// same proportions, unless the whole program is small.
constexpr std::size_t kMostArcsOfItsOwn = 24;
constexpr std::size_t kFewArcs = 8'000;

}  // namespace

FacilityRelaxation::FacilityRelaxation(const Compiled& compiled, const LpRelaxation& problem,
                                       std::span<const Index> demands)
    : compiled_(compiled), problem_(problem), demands_(demands), facilities_at_(compiled.nodes.sites.size()) {
  Interner<SiteSet> site_sets;
  for (const Index at : demands) site_sets.intern(problem.demands[at].sites);
  for (const SiteSet& some : site_sets.things()) sites_ |= some;
  std::vector<FacilityProgram::Facility> facilities;
  add_offers(site_sets.things(), facilities);
  add_existing_nodes(sites_ - compiled.nodes.launch_sites, facilities);
  program_.emplace(std::move(facilities), compiled.dims());
  add_clients();
}

// Leaves out an offer if another costs no more, is no smaller, and is open to all of its demands.
void FacilityRelaxation::add_offers(const std::vector<SiteSet>& site_sets,
                                    std::vector<FacilityProgram::Facility>& facilities) {
  // A bitset serves as well for the numbers of site sets.
  IndexedVector<SiteIndex, SiteSet> users(compiled_.nodes.sites.size(), SiteSet(site_sets.size()));
  for (std::size_t at = 0; at < site_sets.size(); ++at) {
    for (const SiteIndex site : site_sets[at]) users[site].add(SiteIndex(at));
  }
  std::vector<std::tuple<double, int, SiteIndex, Index>> candidates;
  for (const SiteIndex site : compiled_.nodes.launch_sites) {
    const int count = users[site].count();
    for (const Index entry :
         count > 0 ? std::span(compiled_.offerings_at(site).frontier) : std::span<const Index>())
      candidates.emplace_back(compiled_.price({site, entry}), -count, site, entry);
  }
  std::ranges::sort(candidates);
  for (const auto& [price, count, site, entry] : candidates) {
    const Offer offer{site, entry};
    const AmountSpan available = compiled_.available(offer);
    const auto dominates = [&](SiteIndex other) {
      return !facilities_at_[other].empty() && users[other].includes(users[offer.site]) &&
             std::ranges::any_of(facilities_at_[other],
                                 [&](Index at) { return fits(available, facilities[at].available); });
    };
    // Any site that dominates is in each of this one's site sets.
    const SiteSet* narrowest = nullptr;
    int least = kUnlimited;
    for (const SiteIndex set : users[site]) {
      if (const int size = site_sets[set].count(); size < least)
        std::tie(narrowest, least) = std::pair(&site_sets[set], size);
      if (least <= std::ssize(compiled_.nodes.sites) / 8) break;
    }
    if (std::ranges::any_of(*narrowest, dominates)) continue;
    facilities_at_[site].push_back(static_cast<Index>(facilities.size()));
    facilities.push_back({price + problem_.node_cost, available});
    offers_.push_back(offer);
  }
}

// They are open facilities. That more of them can be bought, at any price, only relaxes the program.
void FacilityRelaxation::add_existing_nodes(const SiteSet& sites,
                                            std::vector<FacilityProgram::Facility>& facilities) {
  std::vector<double> unit_prices(compiled_.dims());
  for (std::size_t dim = 0; dim < unit_prices.size(); ++dim) {
    for (const auto& [cost, available, open] : facilities) {
      const double price = available[dim] > 0 ? cost / static_cast<double>(available[dim]) : 0;
      if (price > 0 && (unit_prices[dim] == 0 || price < unit_prices[dim])) unit_prices[dim] = price;
    }
  }
  for (const SiteIndex site : sites) {
    Interner<std::vector<Amount>> sizes;
    const std::size_t first = facilities.size();
    for (const HostIndex host : compiled_.site(site).existing) {
      const std::vector<Amount>& available = compiled_.nodes.existing[host].available;
      const std::size_t at = first + sizes.intern(available);
      if (at == facilities.size()) {
        facilities_at_[site].push_back(static_cast<Index>(at));
        facilities.push_back({2 * worth(available, unit_prices), available});
        offers_.emplace_back();
      }
      ++facilities[at].open;
    }
  }
}

void FacilityRelaxation::list_arcs(const Demand& demand, std::vector<FacilityProgram::Arc>& arcs) const {
  const int most = std::min(demand.pods, most_on_a_node(compiled_, demand.pod_class));
  arcs.clear();
  for (const SiteIndex site : demand.sites) {
    for (const Index facility : facilities_at_[site]) {
      const AmountSpan available = program_->facilities()[facility].available;
      if (!fits(demand.request, available)) continue;
      double fitting = std::numeric_limits<double>::infinity();
      for (std::size_t dim = 0; dim < available.size(); ++dim) {
        if (demand.request[dim] > 0)
          fitting = std::min(fitting,
                             static_cast<double>(available[dim]) / static_cast<double>(demand.request[dim]));
      }
      const double whole = std::min<double>(most, std::floor(fitting + 1e-9));
      arcs.push_back({facility, whole < 0.98 * fitting ? static_cast<float>(demand.pods / whole) : 0});
    }
  }
}

void FacilityRelaxation::add_clients() {
  struct PooledClient {
    std::vector<double> load;
    std::vector<Index> members;  // In demands_.
  };
  const std::size_t dims = compiled_.dims();
  std::vector<double> totals(dims);
  for (const Index at : demands_) add_times(totals, problem_.demands[at].request, problem_.demands[at].pods);
  const bool pools = demands_.size() * offers_.size() > kFewArcs;
  Interner<std::pair<std::vector<Index>, std::uint64_t>> keys;
  std::pair<std::vector<Index>, std::uint64_t> key;
  std::vector<PooledClient> pooled;
  Numbering alike;  // Demands of one size and site set: the first of them, and their pooled client if any.
  std::vector<std::pair<Index, Index>> first_alike;
  std::vector<FacilityProgram::Arc> arcs;
  std::vector<double> load(dims);
  client_of_.assign(demands_.size(), kNone);
  for (Index at = 0; at < demands_.size(); ++at) {
    const Demand& demand = problem_.demands[demands_[at]];
    const Index like = pools ? alike.number(hash_of(demand.request, demand.sites),
                                            [&](Index known) {
                                              const Demand& other =
                                                  problem_.demands[demands_[first_alike[known].first]];
                                              return other.sites == demand.sites &&
                                                     std::ranges::equal(other.request, demand.request);
                                            })
                             : kNone;
    const auto join = [&](Index number) {
      PooledClient& client = slot_at(pooled, number);
      client.load.resize(dims);
      add_times(client.load, demand.request, demand.pods);
      client.members.push_back(at);
      first_alike[like].second = number;
    };
    if (like == first_alike.size()) first_alike.emplace_back(at, kNone);
    if (pools && first_alike[like].second != kNone) {
      join(first_alike[like].second);
      continue;
    }
    list_arcs(demand, arcs);
    if (arcs.empty()) continue;
    if (!pools || arcs.size() <= kMostArcsOfItsOwn) {
      std::ranges::fill(load, 0);
      add_times(load, demand.request, demand.pods);
      client_of_[at] = program_->add_client(load, arcs);
      continue;
    }
    key.first.resize(arcs.size());
    std::ranges::transform(arcs, key.first.begin(), &FacilityProgram::Arc::facility);
    key.second = proportions_of(compiled_, demand.request, totals, 5);
    join(keys.intern(key));
  }
  for (Index at = 0; at < pooled.size(); ++at) {
    arcs.clear();
    for (const Index facility : keys[at].first) arcs.push_back({facility});
    const Index client = program_->add_client(pooled[at].load, arcs);
    for (const Index member : pooled[at].members) client_of_[member] = client;
  }
}

double FacilityRelaxation::evaluate(std::span<double> values) const {
  double bound = -program_->worth_of_open_nodes();
  for (Index at = 0; at < demands_.size(); ++at) {
    if (client_of_[at] == kNone) continue;
    const Demand& demand = problem_.demands[demands_[at]];
    double least = std::numeric_limits<double>::infinity();
    program_->for_each_arc(client_of_[at], [&](Index facility, double /*share*/, double surcharge) {
      least = std::min(least, worth(demand.request, program_->prices(facility)) + (surcharge / demand.pods));
    });
    bound += (values[demands_[at]] = least) * demand.pods;
  }
  return std::max(0.0, bound);
}

// Each site has the prices of its facilities, weighted by what is spent on them. One whose offers were all
// dominated has those of all facilities.
void FacilityRelaxation::write_prices(std::vector<std::vector<double>>& by_site) const {
  const std::vector<double> nodes = program_->nodes();
  const auto mean_of = [&](const auto& facilities) {
    const auto spent_on = [&](Index at) { return (nodes[at] * program_->facilities()[at].cost) + 1e-12; };
    double whole = 0;
    for (const Index at : facilities) whole += spent_on(at);
    std::vector<double> prices(compiled_.dims());
    for (const Index at : facilities) {
      for (std::size_t dim = 0; dim < prices.size(); ++dim)
        prices[dim] += program_->prices(at)[dim] * spent_on(at) / whole;
    }
    return prices;
  };
  const std::vector<double> of_all = mean_of(std::views::iota(Index{0}, static_cast<Index>(nodes.size())));
  for (const SiteIndex site : sites_)
    by_site[site] = facilities_at_[site].empty() ? of_all : mean_of(facilities_at_[site]);
}

std::vector<FacilityRelaxation::FacilityShare> FacilityRelaxation::shares(
    const std::vector<bool>& is_usable) const {
  std::vector<FacilityShare> shares;
  // By client: its facilities, and the load that is due to each. Members of a client make up for each other.
  std::map<Index, std::vector<std::pair<double, Index>>> owed;
  for (Index at = 0; at < demands_.size(); ++at) {
    if (client_of_[at] == kNone) continue;
    const Demand& demand = problem_.demands[demands_[at]];
    std::vector<std::pair<double, Index>>& due = owed[client_of_[at]];
    double whole = 0;
    const auto counts = [&](Index facility, double share) { return share > 0.01 && is_usable[facility]; };
    program_->for_each_arc(client_of_[at], [&](Index facility, double share, double) {
      whole += counts(facility, share) ? share : 0;
    });
    if (whole == 0) continue;
    std::size_t option = 0;
    program_->for_each_arc(client_of_[at], [&](Index facility, double share, double) {
      if (!counts(facility, share)) return;
      auto& [load, its_facility] = slot_at(due, option++);
      load += share / whole * demand.bulk * demand.pods;
      its_facility = facility;
    });
    for (int left = demand.pods; left > 0;) {
      auto& [load, facility] = *std::ranges::max_element(due);
      const int pods = static_cast<int>(std::clamp<double>(std::round(load / demand.bulk), 1, left));
      shares.push_back({demands_[at], facility, pods});
      load -= pods * demand.bulk;
      left -= pods;
    }
  }
  return shares;
}

}  // namespace nodesmith::solver
