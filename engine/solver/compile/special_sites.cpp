#include "solver/compile/special_sites.hpp"

#include <algorithm>

#include "solver/compile/min_values.hpp"

namespace nodesmith::solver {
namespace {

bool has_plainer_site(const Compiled& compiled, const NodeChoice& choice, const SiteSet& sites,
                      SiteIndex at) {
  const auto specialties = [&](SiteIndex site) {
    return choice.specialties.empty() ? compiled.site(site).specialties : choice.specialties[site];
  };
  const Site& site = compiled.site(at);
  return std::ranges::any_of(sites & compiled.nodes.sites_of_pool[site.pool], [&](SiteIndex other) {
    const auto agrees = [&](Index key) { return compiled.site(other).values[key] == site.values[key]; };
    // A reservation runs out, so it is no reason to do without a paid type.
    return is_plainer(specialties(other), specialties(at)) && compiled.site(other).reservation.empty() &&
           std::ranges::all_of(choice.topology_keys, agrees);
  });
}

}  // namespace

void find_unneeded_sites(Compiled& compiled, ClassIndex pod_class, AmountSpan need) {
  if (compiled.nodes.special_sites.empty()) return;
  PodClass& pods = compiled.pods.classes[pod_class];
  pods.unneeded = (pods.sites & compiled.nodes.special_sites).where([&](SiteIndex site) {
    return has_plainer_site(compiled, compiled.choice_of(pod_class), pods.sites, site);
  });
  for (Index pool = 0; pool < compiled.nodes.min_values.size(); ++pool) {
    const SiteSet& of_pool = compiled.nodes.sites_of_pool[pool];
    if (compiled.nodes.min_values[pool].empty() || !pods.unneeded.intersects(of_pool)) continue;
    if (!pods.waives.intersects(of_pool) &&
        !meets_min_values(compiled, pool, pods.sites - pods.unneeded, need))
      pods.unneeded -= of_pool;
  }
}

void close_unneeded_sites(Compiled& compiled) {
  if (compiled.nodes.special_sites.empty()) return;
  SiteSet closed = compiled.nodes.special_sites;
  for (const PodClass& pods : compiled.pods.classes) closed -= pods.sites - pods.unneeded;
  for (PodClass& pods : compiled.pods.classes) {
    pods.sites -= closed;
    compiled.pods.share_special_sites |= pods.sites.intersects(pods.unneeded);
  }
}

}  // namespace nodesmith::solver
