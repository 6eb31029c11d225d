#pragma once

#include <list>
#include <optional>
#include <vector>

#include "base/disjoint_sets.hpp"
#include "solver/compile/compiled.hpp"

// The LP relaxation: pods may be split, and nodes bought in fractions. Its duals price each resource at each
// site, which gives a bound, a value for each pod, and a first idea of where each pod belongs.
namespace nodesmith::solver {

struct Demand {
  ClassIndex pod_class = kNone;
  SiteSet sites;
  int pods = 0;
  AmountSpan request;  // These two are the class's, unless each "pod" is a group.
  double bulk = 0;
};

// At least so many nodes are launched at these sites.
struct NodeNeed {
  SiteSet sites;
  double nodes = 0;
};

struct LpRelaxation {
  std::vector<Demand> demands;
  std::vector<NodeNeed> needs;
  double node_cost = 0;
  // Pool the space only of types with about the same proportions. Slower and tighter, and only for the bound.
  bool by_proportions = false;
  // If set, small types are trimmed: see small_types.hpp. The result is then a better guide, but no bound.
  std::optional<double> small_type_fullness;
  std::list<std::vector<Amount>> own_requests;  // Of the demands whose request is not their class's.
};

struct LpSolution {
  struct DemandShare {
    Index demand;
    SiteIndex site;
    int pods;
  };

  double bound = 0;            // Proved by the duals.
  std::vector<double> values;  // For a pod of each demand.
  // By site, for a unit of each resource. Empty where no demand may go.
  std::vector<std::vector<double>> prices;
  bool is_trimmed = false;
  bool is_by_facilities = false;    // Some of it is from facility_relaxation.hpp.
  std::vector<DemandShare> shares;  // If asked for: each demand's pods, by site.
};

// Whether they name so many different kinds of node that most sites serve only a few of them.
[[nodiscard]] bool are_scattered(const Compiled& compiled, std::span<const Demand> demands);

// Amounts of about the same proportions, as shares of `totals`, have one code. More `steps` tell more apart.
[[nodiscard]] std::uint64_t proportions_of(const Compiled& compiled, AmountSpan amounts,
                                           std::span<const double> totals, double steps);

// Existing nodes among the demands' sites count as free space.
[[nodiscard]] LpSolution solve_relaxation(const Compiled& compiled, const LpRelaxation& problem,
                                          bool with_shares);

// Numbers the sites so that two have one number if a chain of the things' `sites` links them.
[[nodiscard]] std::vector<Index> link_sites(const Compiled& compiled, const auto& things) {
  DisjointSets links(compiled.nodes.sites.size());
  const SiteSet* previous = nullptr;
  for (const auto& thing : things) {
    if (previous != nullptr && *previous == thing.sites) continue;
    previous = &thing.sites;
    for (const SiteIndex site : thing.sites) links.join(thing.sites.first(), site);
  }
  std::vector<Index> roots(compiled.nodes.sites.size());
  for (SiteIndex site = 0; site < roots.size(); ++site) roots[site] = links.root(site);
  return roots;
}

}  // namespace nodesmith::solver
