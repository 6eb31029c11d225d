#include "solver/compile/special_sites.hpp"

#include <algorithm>

#include "solver/compile/min_values.hpp"

namespace nodesmith::solver {
namespace {

bool has_plainer_site(const Compiled& compiled, const NodeChoice& choice, const SiteSet& sites, Index at) {
  const auto specialties = [&](Index site) {
    return choice.specialties.empty() ? compiled.sites[site].specialties : choice.specialties[site];
  };
  const Site& site = compiled.sites[at];
  for (const Index other : sites& compiled.sites_of_pool[site.pool]) {
    const auto agrees = [&](Index key) { return compiled.sites[other].values[key] == site.values[key]; };
    // A reservation runs out, so it is no reason to do without a paid type.
    if (is_plainer(specialties(other), specialties(at)) && compiled.sites[other].reservation.empty() &&
        std::ranges::all_of(choice.topology_keys, agrees))
      return true;
  }
  return false;
}

}  // namespace

void find_unneeded_sites(Compiled& compiled, Index pod_class, std::span<const Amount> need) {
  if (compiled.special_sites.empty()) return;
  PodClass& pods = compiled.classes[pod_class];
  for (const Index site : pods.sites & compiled.special_sites) {
    if (has_plainer_site(compiled, compiled.choice_of(pod_class), pods.sites, site)) pods.unneeded.add(site);
  }
  for (Index pool = 0; pool < compiled.min_values.size(); ++pool) {
    const SiteSet& of_pool = compiled.sites_of_pool[pool];
    if (compiled.min_values[pool].empty() || !pods.unneeded.intersects(of_pool)) continue;
    if (!pods.waives.intersects(of_pool) &&
        !meets_min_values(compiled, pool, pods.sites - pods.unneeded, need))
      pods.unneeded -= of_pool;
  }
}

void close_unneeded_sites(Compiled& compiled) {
  if (compiled.special_sites.empty()) return;
  SiteSet closed = compiled.special_sites;
  for (const PodClass& pods : compiled.classes) closed -= pods.sites - pods.unneeded;
  for (PodClass& pods : compiled.classes) {
    pods.sites -= closed;
    compiled.shares_special_sites = compiled.shares_special_sites || pods.sites.intersects(pods.unneeded);
  }
}

}  // namespace nodesmith::solver
