#include "solver/compile/offerings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

double headroom_on(std::string_view resource, double percent) {
  return resource == resource::kCpu || resource == resource::kMemory ? percent : 0;
}

Amount less_headroom(Amount amount, double percent) {
  return percent == 0 ? amount
                      : static_cast<Amount>(std::floor(static_cast<double>(amount) * (1 - (percent / 100))));
}

// What each limit of the pool has left.
Resources headroom_of(const Problem& problem, const NodePool& pool) {
  Resources used;
  for (const Node& node : problem.nodes) {
    if (pool.limits.empty() || node.pool != pool.name || node.deleting) continue;
    add_to(used, node.capacity);
    ++used[resource::kNodes];
  }
  Resources left;
  for (const auto& [name, limit] : pool.limits) left[name] = limit - used.get(name);
  return left;
}

void add_quotas(Compiled& compiled, const Listings& listings) {
  std::vector<Index> first_of_pool;
  for (const NodePool& pool : compiled.problem->pools) {
    first_of_pool.push_back(static_cast<Index>(compiled.nodes.quotas.size()));
    for (const auto& [name, left] : headroom_of(*compiled.problem, pool))
      compiled.nodes.quotas.push_back(left);
  }
  SortedMap<Index> of_reservation;
  for (const auto& [id, count] : listings.reservations) {
    of_reservation[id] = static_cast<Index>(compiled.nodes.quotas.size());
    compiled.nodes.quotas.push_back(count);
  }
  for (Site& site : compiled.nodes.sites) {
    if (site.pool == kNone) continue;
    const std::size_t limits = compiled.pool(site.pool).limits.size();
    for (Index limit = 0; limit < limits; ++limit) site.quotas.push_back(first_of_pool[site.pool] + limit);
    if (!site.reservation.empty()) site.quotas.push_back(of_reservation.get(site.reservation));
  }
}

void add_ranks(Compiled& compiled) {
  const auto merit = [&](const Site& site) {
    return (2 * compiled.pool(site.pool).weight) + (site.reservation.empty() ? 0 : 1);
  };
  std::set<int, std::greater<>> merits;
  for (const SiteIndex site : compiled.nodes.launch_sites) merits.insert(merit(compiled.site(site)));

  compiled.nodes.sites_of_rank.assign(merits.size(), compiled.no_sites());
  for (const SiteIndex at : compiled.nodes.launch_sites) {
    Site& site = compiled.nodes.sites[at];
    site.rank = static_cast<int>(std::distance(merits.begin(), merits.find(merit(site))));
    compiled.nodes.sites_of_rank[site.rank].add(at);
  }
}

std::vector<Amount> devices_by_type(const Compiled& compiled, const Site& site, std::size_t dim) {
  const Catalog& catalog = *compiled.pool(site.pool).catalog;
  std::vector<Amount> amounts(catalog.types.size());
  for (Index type = 0; type < amounts.size(); ++type) {
    amounts[type] = compiled.devices->available(compiled.devices->layout_of(catalog, type),
                                                dim - compiled.first_device, site.daemons);
  }
  return amounts;
}

// For each type of a catalog, what is available beside one set of daemons; negative if they do not fit.
std::vector<Amount> available_by_type(const Compiled& compiled, CatalogIndex& index, const Site& site) {
  const Resources daemons = requests_of_daemons(*compiled.problem, site.daemons);
  const std::size_t dims = compiled.dims();
  std::vector<bool> fails = index.overdrawn();
  for (const auto& [name, need] : daemons) {
    const std::vector<Amount>& amounts = index.allocatable(name);
    const double headroom = headroom_on(name, compiled.options.headroom_percent);
    for (std::size_t type = 0; type < fails.size(); ++type) {
      if (need > less_headroom(amounts[type], headroom)) fails[type] = true;
    }
  }
  std::vector<Amount> available(fails.size() * dims);
  for (std::size_t dim = 0; dim < dims; ++dim) {
    const std::string& name = compiled.resources[dim];
    const bool attaches = dim >= compiled.first_attachment;
    const std::vector<Amount> devices =
        compiled.is_device_dim(dim) ? devices_by_type(compiled, site, dim) : std::vector<Amount>();
    const std::vector<Amount>& amounts =
        compiled.is_device_dim(dim) ? devices
                                    : (attaches ? index.attach_limits(name) : index.allocatable(name));
    const double headroom = attaches ? 0 : headroom_on(name, compiled.options.headroom_percent);
    const Amount kept = attaches ? 0 : daemons.get(name);
    for (std::size_t type = 0; type < fails.size(); ++type) {
      available[(type * dims) + dim] =
          fails[type] ? -1 : std::min(less_headroom(amounts[type], headroom) - kept, compiled.demand[dim]);
    }
  }
  return available;
}

OfferingList make_list(const Compiled& compiled, const Site& site, const std::vector<PricedType>& listed,
                       const std::vector<Amount>& by_type) {
  const NodePool& pool = compiled.pool(site.pool);
  const std::size_t dims = compiled.dims();
  const std::size_t quotas = site.quotas.size();
  OfferingList offerings{.most_available = std::vector<Amount>(dims)};
  offerings.entries.reserve(listed.size());
  offerings.available.reserve(listed.size() * dims);
  const auto charges = [&](Index entry) {
    return AmountSpan(offerings.charges).subspan(entry * quotas, quotas);
  };
  for (const PricedType& listing : listed) {
    const auto available = std::span(by_type).subspan(listing.type * dims, dims);
    if (available[0] < 0) continue;
    const auto entry = static_cast<Index>(offerings.entries.size());
    offerings.entries.push_back(listing);
    offerings.available.insert(offerings.available.end(), available.begin(), available.end());
    for (const auto& [name, limit] : pool.limits) {
      offerings.charges.push_back(
          name == resource::kNodes ? 1 : pool.catalog->types[listing.type].capacity.get(name));
    }
    if (!site.reservation.empty()) offerings.charges.push_back(1);

    const auto matches = [&](Index other) {
      return fits(available, compiled.available(offerings, other)) && fits(charges(other), charges(entry));
    };
    if (fits(available, offerings.most_available) &&
        std::any_of(offerings.frontier.rbegin(), offerings.frontier.rend(), matches))
      continue;
    offerings.frontier.push_back(entry);
    for (std::size_t dim = 0; dim < dims; ++dim)
      offerings.most_available[dim] = std::max(offerings.most_available[dim], available[dim]);
  }
  return offerings;
}

}  // namespace

Amount usable(const Resources& allocatable, std::string_view resource, double headroom_percent) {
  return less_headroom(allocatable.get(resource), headroom_on(resource, headroom_percent));
}

Resources requests_of_daemons(const Problem& problem, const std::vector<Index>& daemons) {
  Resources total;
  for (const Index daemon : daemons) add_to(total, problem.daemons[daemon].shape.requests);
  return total;
}

void add_offerings(Compiled& compiled, const Listings& listings, CatalogMemo& memo) {
  const Problem& problem = *compiled.problem;
  add_quotas(compiled, listings);

  // Zones, and pools that differ only in labels and taints, mostly share one offering list.
  Interner<std::pair<const Catalog*, std::vector<Index>>> settings;
  std::vector<std::vector<Amount>> available;  // By setting.
  Numbering lists;
  std::vector<std::pair<SiteIndex, Index>> recipes;  // A site, and its setting.
  for (SiteIndex at = 0; at < listings.of_site.size(); ++at) {
    Site& site = compiled.nodes.sites[at];
    const NodePool& pool = problem.pools[site.pool];
    const Index setting = settings.intern({pool.catalog.get(), site.daemons});
    if (setting == available.size())
      available.push_back(available_by_type(compiled, memo.index_of(pool.catalog), site));
    const std::vector<PricedType>& listed = listings.of_site[at];
    const auto charged_like = [&](const Site& other) {
      const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
      return site.quotas.size() == other.quotas.size() &&
             std::ranges::equal(pool.limits, problem.pools[other.pool].limits, same_name);
    };
    const PricedType last = listed.empty() ? PricedType{} : listed.back();
    site.offering_list =
        lists.number(hash_of(setting, listed.size(), last.type, last.price), [&](Index list) {
          const auto [other, its_setting] = recipes[list];
          return its_setting == setting && listings.of_site[other] == listed &&
                 charged_like(compiled.site(other));
        });
    if (site.offering_list == recipes.size()) recipes.emplace_back(at, setting);
  }

  compiled.nodes.offering_lists.resize(recipes.size());
  parallel_for(recipes.size(), 16, [&](Index at) {
    const auto [site, setting] = recipes[at];
    compiled.nodes.offering_lists[at] =
        make_list(compiled, compiled.site(site), listings.of_site[site], available[setting]);
  });

  compiled.nodes.launch_sites = compiled.nodes.special_sites = compiled.no_sites();
  compiled.nodes.sites_of_pool.assign(problem.pools.size(), compiled.no_sites());
  for (SiteIndex at = 0; at < listings.of_site.size(); ++at) {
    const Index pool = compiled.site(at).pool;
    if (compiled.offerings_at(at).entries.empty()) continue;
    compiled.nodes.sites_of_pool[pool].add(at);
    if (problem.pools[pool].replicas) continue;
    compiled.nodes.launch_sites.add(at);
    if (compiled.site(at).specialties != 0) compiled.nodes.special_sites.add(at);
  }
  add_ranks(compiled);
}

}  // namespace nodesmith::solver
