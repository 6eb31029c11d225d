#include "solver/search/keep_apart.hpp"

#include <set>

namespace nodesmith::solver {
namespace {

// The counters of the keep-apart rules of the classes that pass the test.
std::set<CounterIndex> counters_of(const Compiled& compiled, const auto& passes) {
  std::set<CounterIndex> counters;
  for (ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    if (!passes(at)) continue;
    compiled.profile_of(at).for_each_rule([&](const Rule& rule) {
      if (rule.source == RuleSource::kKeepApart) counters.insert(rule.counter);
    });
  }
  return counters;
}

// The sites of the waiting pods, and the others of their pools.
SiteSet contested_sites(const PlacementState& state) {
  const Compiled& compiled = state.compiled();
  SiteSet sites = compiled.no_sites();
  for (const ClassIndex at : state.waiting_classes()) sites |= compiled.sites_of(at);
  for (const SiteSet& of_pool : compiled.nodes.sites_of_pool) {
    if (sites.intersects(of_pool)) sites |= of_pool;
  }
  return sites;
}

// Those rules come last in a profile, so no other changes its position.
Compiled without_rules_on(Compiled compiled, const std::set<CounterIndex>& counters) {
  const auto goes = [&](const Rule& rule) {
    return rule.source == RuleSource::kKeepApart && counters.contains(rule.counter);
  };
  for (Profile& profile : compiled.pods.profiles) {
    std::erase_if(profile.node_rules, goes);
    std::erase_if(profile.domain_rules, goes);
  }
  return compiled;
}

std::vector<int> unplaced(const SolvedProblem& solved) { return solved.solution.state.score().unplaced; }

}  // namespace

void put_pods_before_keeping_apart(SolvedProblem& best, Shortcuts shortcuts,
                                   const std::function<SolvedProblem(Compiled)>& search) {
  const Compiled& compiled = *best.compiled;
  const PlacementState& state = best.solution.state;
  const SiteSet contested = contested_sites(state);
  if (contested.empty()) return;
  const std::set<CounterIndex> all = counters_of(compiled, [](Index) { return true; });
  if (all.empty()) return;

  SolveOptions together = compiled.options;
  together.keep_apart = false;
  SolvedProblem plain = search(compile(*compiled.problem, together, shortcuts));
  if (unplaced(best) <= unplaced(plain)) return;

  const std::set<CounterIndex> of_waiting =
      counters_of(compiled, [&](ClassIndex at) { return state.waiting(at) > 0; });
  const std::set<CounterIndex> of_rivals =
      counters_of(compiled, [&](ClassIndex at) { return compiled.sites_of(at).intersects(contested); });
  std::size_t tried = 0;
  for (const std::set<CounterIndex>* given_up : {&of_waiting, &of_rivals}) {
    if (std::exchange(tried, given_up->size()) == given_up->size() || *given_up == all) continue;
    SolvedProblem partly = search(without_rules_on(compiled, *given_up));
    if (unplaced(partly) > unplaced(plain)) continue;
    best = std::move(partly);
    return;
  }
  best = std::move(plain);
}

}  // namespace nodesmith::solver
