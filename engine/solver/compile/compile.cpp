#include <algorithm>

#include "solver/compile/classes.hpp"
#include "solver/compile/compiled.hpp"
#include "solver/compile/existing_nodes.hpp"
#include "solver/compile/launch_sites.hpp"
#include "solver/compile/min_values.hpp"
#include "solver/compile/node_choices.hpp"
#include "solver/compile/offerings.hpp"
#include "solver/compile/profiles.hpp"

namespace nodesmith::solver {
namespace {

void add_daemons(Compiled& compiled, const SiteMatcher& matcher) {
  for (Index at = 0; at < compiled.problem->daemons.size(); ++at) {
    const PodShape& shape = compiled.problem->daemons[at].shape;
    for (const Index site :
         matcher.accepted_by(shape) & matcher.tolerated(shape.tolerations, /*hard=*/true)) {
      compiled.sites[site].daemons.push_back(at);
    }
  }
}

void mark_topology_effects(Compiled& compiled) {
  for (const Index at : compiled.launch_sites) {
    Site& site = compiled.sites[at];
    const auto reaches_far = [&](Index counter) {
      return compiled.counters[counter].key != TopologyCounter::kPerNode;
    };
    site.affects_topology = site.affects_topology || std::ranges::any_of(site.daemon_counts, reaches_far);
    compiled.launches_affect_topology = compiled.launches_affect_topology || site.affects_topology;
  }
}

// A counter's key and its eligible sites: all that decides where it tells two sites apart.
using CounterScope = std::pair<Index, Index>;

std::vector<SiteSet> cells_of(const Compiled& compiled, const NodeChoice& choice,
                              const std::vector<CounterScope>& scopes) {
  std::vector<SiteSet> cells;
  Interner<std::vector<std::int64_t>> views;
  std::vector<std::int64_t> view;
  for (const Index at : choice.allowed) {
    const Site& site = compiled.sites[at];
    view = {choice.penalty_at(at).terms, choice.penalty_at(at).preferences,
            site.affects_topology ? at : kNone};
    for (const auto& [key, eligible] : scopes) {
      view.push_back(compiled.domain_of(at, {key}));
      view.push_back(compiled.counts_at(at, {key, eligible}) ? 1 : 0);
    }
    if (compiled.launch_sites.has(at))
      view.insert(view.end(), site.daemon_counts.begin(), site.daemon_counts.end());
    const Index cell = views.intern(view);
    if (cell == cells.size()) cells.push_back(compiled.no_sites());
    cells[cell].add(at);
  }
  return cells;
}

void add_partitions(Compiled& compiled) {
  Interner<std::pair<Index, std::vector<CounterScope>>> cases;
  std::pair<Index, std::vector<CounterScope>> asked;
  auto& [choice, scopes] = asked;
  for (Profile& profile : compiled.profiles) {
    choice = profile.node_choice;
    scopes.clear();
    const auto add_scope = [&](Index counter) {
      asked.second.emplace_back(compiled.counters[counter].key, compiled.counters[counter].eligible);
    };
    for (const Rule& rule : profile.domain_rules) add_scope(rule.counter);
    for (const Index counter : profile.domain_counts) add_scope(counter);
    std::ranges::sort(scopes);
    scopes.erase(std::unique(scopes.begin(), scopes.end()), scopes.end());
    profile.cells = cases.intern(asked);
    if (profile.cells == compiled.partitions.size()) {
      compiled.partitions.push_back(cells_of(compiled, compiled.node_choices[choice], scopes));
    }
  }
}

}  // namespace

int most_on_a_node(const Compiled& compiled, Index pod_class) {
  const bool spreads_rise = !compiled.classes[pod_class].host_spreads.empty();
  int most = kUnlimited;
  for (const Rule& rule : compiled.profile_of(pod_class).node_rules) {
    if (spreads_rise && rule.source == RuleSource::kSpread) continue;
    if (rule.is_hard() && rule.test == Rule::Test::kAtMost && rule.self) most = std::min(most, rule.limit);
  }
  return most;
}

Compiled compile(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  Compiled compiled{.problem = &problem, .options = options, .effort = shortcuts.effort};
  CatalogMemo own_memo;
  CatalogMemo& memo = shortcuts.memo != nullptr ? *shortcuts.memo : own_memo;
  const Census census(problem);
  const PenaltyScale scale(census);
  const Relations relations = relate(compiled, census, scale);
  const NodeConstraintSets constraints(census, compiled.vocabulary);
  const std::vector<Amount> requests = add_resources(compiled, census, relations);

  const Listings listings = add_launch_sites(compiled, constraints.selections(), memo);
  add_existing_sites(compiled);
  const SiteMatcher matcher(compiled);
  add_daemons(compiled, matcher);
  add_offerings(compiled, listings, memo);
  for (const NodePool& pool : problem.pools) compiled.min_values.push_back(read_min_values(pool));
  add_available(compiled, census);

  compiled.node_choices = constraints.resolve(compiled, matcher, scale);
  add_classes(compiled, census, add_profiles(compiled, census, relations, constraints, matcher), requests);
  mark_topology_effects(compiled);
  add_partitions(compiled);
  return compiled;
}

}  // namespace nodesmith::solver
