#include "solver/search/keep_apart.hpp"

#include <algorithm>
#include <set>

namespace nodesmith::solver {
namespace {

// The tallies of the keep-apart rules of the classes that pass the test.
std::set<Index> tallies_of(const Compiled& compiled, const auto& passes) {
  std::set<Index> tallies;
  for (Index at = 0; at < compiled.classes.size(); ++at) {
    if (!passes(at)) continue;
    const Profile& profile = compiled.profile_of(at);
    for (const std::vector<Rule>* rules : {&profile.node_rules, &profile.domain_rules}) {
      for (const Rule& rule : *rules) {
        if (rule.source == Rule::Source::kKeepApart) tallies.insert(rule.tally);
      }
    }
  }
  return tallies;
}

// The sites of the waiting pods, and the others of their pools.
SiteSet contested_sites(const Cluster& cluster) {
  const Compiled& compiled = cluster.compiled();
  SiteSet sites = compiled.no_sites();
  for (Index at = 0; at < compiled.classes.size(); ++at) {
    if (cluster.waiting(at) > 0) sites |= compiled.classes[at].sites;
  }
  for (const SiteSet& of_pool : compiled.sites_of_pool) {
    if (sites.intersects(of_pool)) sites |= of_pool;
  }
  return sites;
}

// Those rules come last in a profile, so no other changes its position.
Compiled without_rules_on(Compiled compiled, const std::set<Index>& tallies) {
  const auto goes = [&](const Rule& rule) {
    return rule.source == Rule::Source::kKeepApart && tallies.contains(rule.tally);
  };
  for (Profile& profile : compiled.profiles) {
    std::erase_if(profile.node_rules, goes);
    std::erase_if(profile.domain_rules, goes);
  }
  return compiled;
}

std::vector<int> unplaced(const Attempt& attempt) { return attempt.solution.cluster.score().unplaced; }

}  // namespace

void put_pods_before_keeping_apart(Attempt& best, Shortcuts shortcuts,
                                   const std::function<Attempt(Compiled)>& search) {
  const Compiled& compiled = *best.compiled;
  const Cluster& cluster = best.solution.cluster;
  const SiteSet contested = contested_sites(cluster);
  if (contested.empty()) return;
  const std::set<Index> all = tallies_of(compiled, [](Index) { return true; });
  if (all.empty()) return;

  SolveOptions together = compiled.options;
  together.keep_apart = false;
  Attempt plain = search(compile(*compiled.problem, together, shortcuts));
  if (unplaced(best) <= unplaced(plain)) return;

  const std::set<Index> of_waiting = tallies_of(compiled, [&](Index at) { return cluster.waiting(at) > 0; });
  const std::set<Index> of_rivals =
      tallies_of(compiled, [&](Index at) { return compiled.classes[at].sites.intersects(contested); });
  std::size_t tried = 0;
  for (const std::set<Index>* given_up : {&of_waiting, &of_rivals}) {
    if (std::exchange(tried, given_up->size()) == given_up->size() || *given_up == all) continue;
    Attempt partly = search(without_rules_on(compiled, *given_up));
    if (unplaced(partly) > unplaced(plain)) continue;
    best = std::move(partly);
    return;
  }
  best = std::move(plain);
}

}  // namespace nodesmith::solver
