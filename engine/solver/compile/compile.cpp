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

void mark_hazards(Compiled& compiled) {
  for (const Index at : compiled.launch_sites) {
    Site& site = compiled.sites[at];
    const auto reaches_far = [&](Index tally) { return compiled.tallies[tally].key != Tally::kPerNode; };
    site.hazardous = site.hazardous || std::ranges::any_of(site.daemon_counts, reaches_far);
    compiled.has_hazards = compiled.has_hazards || site.hazardous;
  }
}

// A key, and a filter or none.
using Lens = std::pair<Index, Index>;

std::vector<SiteSet> cells_of(const Compiled& compiled, const NodeChoice& choice,
                              const std::vector<Lens>& lenses) {
  std::vector<SiteSet> cells;
  Interner<std::vector<std::int64_t>> views;
  std::vector<std::int64_t> view;
  for (const Index at : choice.allowed) {
    const Site& site = compiled.sites[at];
    view = {choice.regret_at(at).terms, choice.regret_at(at).preferences, site.hazardous ? at : kNone};
    for (const auto& [key, filter] : lenses) {
      view.push_back(compiled.domain_of(at, {key}));
      view.push_back(compiled.counts_at(at, {key, filter}) ? 1 : 0);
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
  Interner<std::pair<Index, std::vector<Lens>>> cases;
  std::pair<Index, std::vector<Lens>> asked;
  auto& [choice, lenses] = asked;
  for (Profile& profile : compiled.profiles) {
    choice = profile.node_choice;
    lenses.clear();
    const auto look_through = [&](Index tally) {
      asked.second.emplace_back(compiled.tallies[tally].key, compiled.tallies[tally].filter);
    };
    for (const Rule& rule : profile.domain_rules) look_through(rule.tally);
    for (const Index tally : profile.domain_counts) look_through(tally);
    std::ranges::sort(lenses);
    lenses.erase(std::unique(lenses.begin(), lenses.end()), lenses.end());
    profile.cells = cases.intern(asked);
    if (profile.cells == compiled.partitions.size()) {
      compiled.partitions.push_back(cells_of(compiled, compiled.node_choices[choice], lenses));
    }
  }
}

}  // namespace

int most_on_a_node(const Compiled& compiled, Index pod_class) {
  const bool spreads_rise = !compiled.classes[pod_class].host_spreads.empty();
  int most = kUnlimited;
  for (const Rule& rule : compiled.profile_of(pod_class).node_rules) {
    if (spreads_rise && rule.source == Rule::Source::kSpread) continue;
    if (rule.is_hard() && rule.test == Rule::Test::kAtMost && rule.self) most = std::min(most, rule.limit);
  }
  return most;
}

Compiled compile(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  Compiled compiled{.problem = &problem, .options = options, .effort = shortcuts.effort};
  CatalogMemo own_memo;
  CatalogMemo& memo = shortcuts.memo != nullptr ? *shortcuts.memo : own_memo;
  const Census census(problem);
  const Penalties penalties(census);
  const Relations relations = relate(compiled, census, penalties);
  const NodeWishes wishes(census, compiled.vocabulary);
  const std::vector<Amount> requests = add_resources(compiled, census, relations);

  const Listings listings = add_launch_sites(compiled, wishes.selections(), memo);
  add_existing_sites(compiled);
  const SiteMatcher matcher(compiled);
  add_daemons(compiled, matcher);
  add_menus(compiled, listings, memo);
  for (const NodePool& pool : problem.pools) compiled.min_values.push_back(read_min_values(pool));
  add_standing_room(compiled, census);

  compiled.node_choices = wishes.resolve(compiled, matcher, penalties);
  add_classes(compiled, census, add_profiles(compiled, census, relations, wishes, matcher), requests);
  mark_hazards(compiled);
  add_partitions(compiled);
  return compiled;
}

}  // namespace nodesmith::solver
