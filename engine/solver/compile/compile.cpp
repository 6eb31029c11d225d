#include <algorithm>
#include <cassert>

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
    for (const SiteIndex site :
         matcher.accepted_by(shape) & matcher.tolerated(shape.tolerations, /*hard=*/true)) {
      compiled.nodes.sites[site].daemons.push_back(at);
    }
  }
  if (!compiled.devices) return;
  for (Site& site : compiled.nodes.sites) {
    site.device_state = compiled.devices->first_state(site.layout);
    if (site.pool != kNone)
      site.device_state = compiled.devices->after_daemons(site.device_state, site.daemons);
  }
}

void mark_topology_effects(Compiled& compiled) {
  for (const SiteIndex at : compiled.nodes.launch_sites) {
    Site& site = compiled.nodes.sites[at];
    const auto reaches_far = [&](CounterIndex counter) { return !compiled.counter(counter).is_per_node(); };
    site.affects_topology = site.affects_topology || std::ranges::any_of(site.daemon_counts, reaches_far);
    compiled.topology.changed_by_launches = compiled.topology.changed_by_launches || site.affects_topology;
  }
}

// A counter's key and its eligible sites: all that decides where it tells two sites apart.
using CounterScope = std::pair<Index, Index>;

std::vector<SiteSet> split_into_cells(const Compiled& compiled, const NodeChoice& choice,
                                      const std::vector<CounterScope>& scopes, bool has_claims) {
  std::vector<SiteSet> cells;
  Interner<std::vector<std::int64_t>> views;
  std::vector<std::int64_t> view;
  for (const SiteIndex at : choice.allowed) {
    const Site& site = compiled.site(at);
    view = {choice.penalty_at(at).terms, choice.penalty_at(at).preferences,
            site.affects_topology ? at : kNone, has_claims ? site.device_state : kNone};
    for (const auto& [key, eligible] : scopes) {
      view.push_back(compiled.domain_of(at, TopologyCounter{key}));
      view.push_back(compiled.counts_at(at, {key, eligible}) ? 1 : 0);
    }
    if (compiled.nodes.launch_sites.has(at))
      view.insert(view.end(), site.daemon_counts.begin(), site.daemon_counts.end());
    const Index cell = views.intern(view);
    if (cell == cells.size()) cells.push_back(compiled.no_sites());
    cells[cell].add(at);
  }
  return cells;
}

void add_partitions(Compiled& compiled) {
  Interner<std::tuple<Index, std::vector<CounterScope>, bool>> cases;
  std::tuple<Index, std::vector<CounterScope>, bool> asked;
  auto& [choice, scopes, has_claims] = asked;
  for (Profile& profile : compiled.pods.profiles) {
    choice = profile.node_choice;
    has_claims = profile.demand != kNone;
    scopes.clear();
    const auto add_scope = [&](CounterIndex counter) {
      std::get<1>(asked).emplace_back(compiled.counter(counter).key, compiled.counter(counter).eligible);
    };
    for (const Rule& rule : profile.domain_rules) add_scope(rule.counter);
    for (const CounterIndex counter : profile.domain_counts) add_scope(counter);
    std::ranges::sort(scopes);
    scopes.erase(std::unique(scopes.begin(), scopes.end()), scopes.end());
    profile.cells = cases.intern(asked);
    if (profile.cells == compiled.topology.partitions.size()) {
      compiled.topology.partitions.push_back(
          split_into_cells(compiled, compiled.pods.node_choices[choice], scopes, has_claims));
    }
  }
}

// What the searches take for granted of the parts, and of how they refer to each other.
[[maybe_unused]] bool is_consistent(const Compiled& compiled) {
  const auto is_sorted = [&](const OfferingList& list) {
    return std::ranges::is_sorted(list.entries, {}, &PricedType::price) &&
           list.available.size() == list.entries.size() * compiled.dims();
  };
  const auto has_every_domain = [&](const TopologyCounter& counter) {
    return counter.key >= TopologyCounter::kWholeCluster ||
           counter.offset + compiled.vocabulary.id_count(counter.key) <=
               compiled.topology.running_counts.size();
  };
  const auto is_per_node = [&](const Rule& rule) { return compiled.counter(rule.counter).is_per_node(); };
  const auto has_rules_and_cells = [&](const PodClass& pod_class) {
    const Profile& profile = compiled.pods.profiles[pod_class.profile];
    SiteSet in_no_cell = pod_class.sites;
    for (const SiteSet& cell : compiled.topology.partitions[profile.cells]) in_no_cell -= cell;
    return in_no_cell.empty() && std::ranges::all_of(profile.node_rules, is_per_node) &&
           std::ranges::none_of(profile.domain_rules, is_per_node);
  };
  return std::ranges::all_of(compiled.nodes.offering_lists, is_sorted) &&
         std::ranges::all_of(compiled.topology.counters, has_every_domain) &&
         std::ranges::all_of(compiled.pods.classes, has_rules_and_cells);
}

Compiled filled(Compiled compiled, Shortcuts shortcuts) {
  const Problem& problem = *compiled.problem;
  CatalogMemo own_memo;
  CatalogMemo& memo = shortcuts.memo != nullptr ? *shortcuts.memo : own_memo;
  const Census census(problem);
  const PenaltyScale scale(census);
  compiled.devices = CompiledDevices::of(problem, census);
  const Relations relations = relate(compiled, census, scale);
  const NodeConstraintSets constraints(census, compiled.devices.get(), compiled.vocabulary);
  const std::vector<Amount> requests = add_resources(compiled, census, relations);

  const Listings listings = add_launch_sites(compiled, constraints, memo);
  add_existing_sites(compiled);
  const SiteMatcher matcher(compiled);
  add_daemons(compiled, matcher);
  add_offerings(compiled, listings, memo);
  for (const NodePool& pool : problem.pools) compiled.nodes.min_values.push_back(read_min_values(pool));
  add_available(compiled, census);
  add_static_nodes(compiled);

  compiled.pods.node_choices = constraints.resolve(compiled, matcher, scale);
  add_classes(compiled, census, add_profiles(compiled, census, relations, constraints, matcher), requests);
  mark_topology_effects(compiled);
  add_partitions(compiled);
  assert(is_consistent(compiled));
  return compiled;
}

}  // namespace

Index Compiled::exceeded_quota(Offer offer, AmountSpan left) const {
  const std::vector<Index>& quotas = site(offer.site).quotas;
  for (Index at = 0; at < quotas.size(); ++at) {
    if (charges(offer)[at] > left[quotas[at]]) return at;
  }
  return kNone;
}

IndexedVector<PodIndex, ClassIndex> classes_by_pod(const Compiled& compiled) {
  IndexedVector<PodIndex, ClassIndex> classes(compiled.problem->pods.size());
  for (ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    for (const PodIndex pod : compiled.pods_of(at)) classes[pod] = at;
  }
  return classes;
}

bool may_unblock(const Compiled& compiled, ClassIndex pod_class) {
  bool may = !compiled.pods.classes[pod_class].host_spreads.empty();
  compiled.profile_of(pod_class).for_each_rule(
      [&](const Rule& rule) { may |= rule.test != Rule::Test::kAtMost; });
  return may;
}

int most_on_a_node(const Compiled& compiled, ClassIndex pod_class) {
  const bool spreads_rise = !compiled.pods.classes[pod_class].host_spreads.empty();
  int most = kUnlimited;
  for (const Rule& rule : compiled.profile_of(pod_class).node_rules) {
    if (spreads_rise && rule.source == RuleSource::kSpread) continue;
    if (rule.is_hard() && rule.test == Rule::Test::kAtMost && rule.self) most = std::min(most, rule.limit);
  }
  return most;
}

Compiled compile(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  return filled({.problem = &problem, .options = options, .effort = shortcuts.effort}, shortcuts);
}

Compiled compile_in_full(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  Compiled compiled{.problem = &problem, .options = options, .is_in_full = true};
  for (const std::string_view key : {label::kZone, label::kCapacityType})
    compiled.vocabulary.note_topology_key(key);
  return filled(std::move(compiled), shortcuts);
}

}  // namespace nodesmith::solver
