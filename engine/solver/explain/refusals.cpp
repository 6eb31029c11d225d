#include "solver/explain/refusals.hpp"

#include "base/text.hpp"
#include "solver/compile/min_values.hpp"
#include "solver/explain/device_wording.hpp"
#include "solver/explain/wording.hpp"

namespace nodesmith::solver {

std::string describe(const NodeConstraint& constraint, const PodShape& shape) {
  switch (constraint.source) {
    case ConstraintSource::kSelection:
      return describe(constraint.terms);
    case ConstraintSource::kVolume:
      return concat(describe(constraint.terms), " for ", describe(shape.volumes[constraint.volume]));
    case ConstraintSource::kSpreadKey:
      return concat("the label ", constraint.only_label()->first, " for its topology spread");
    case ConstraintSource::kAffinityKey:
      return concat("the label ", constraint.only_label()->first, " for its pod affinity");
    case ConstraintSource::kRatio:
      return concat(describe(constraint.terms), " for its nodesmith.io/spread ratio");
    case ConstraintSource::kDevices:
      return describe_claims(shape);
    case ConstraintSource::kTaint:
      break;
  }
  return concat("a node without the taint ", describe(*constraint.taint));
}

std::vector<SiteSet> all_sites_by_pool(const Compiled& compiled) {
  std::vector<SiteSet> sites(compiled.problem->pools.size(), compiled.no_sites());
  for (SiteIndex site = 0; site < compiled.nodes.sites.size(); ++site) {
    if (compiled.site(site).pool != kNone) sites[compiled.site(site).pool].add(site);
  }
  return sites;
}

const Rule* refusing_rule(const PlacementState& state, ClassIndex pod_class, SiteIndex site,
                          const HostLoad& load) {
  FilterResult result;
  state.filter_node(pod_class, site, load, result);
  return result.refusal != nullptr ? result.refusal : state.filter_site(pod_class, site).refusal;
}

MissedMinValues missed_min_values(const PlacementState& state, ClassIndex pod_class, Index pool) {
  const Compiled& compiled = state.compiled();
  const SiteSet& of_pool = compiled.nodes.sites_of_pool[pool];
  if (compiled.nodes.min_values[pool].empty() || compiled.sites_of(pod_class).intersects(of_pool)) return {};
  if (compiled.options.min_values_policy != MinValuesPolicy::kStrict) return {};

  const HostLoad alone(compiled, pod_class);
  Interner<Index> lists;
  for (const SiteIndex site : compiled.choice_of(pod_class).allowed& of_pool) {
    const Rule* rule = nullptr;
    if (!compiled.site(site).daemon_counts.empty()) rule = refusing_rule(state, pod_class, site, HostLoad());
    const bool daemons_refuse =
        rule != nullptr && rule->test == Rule::Test::kAtMost && compiled.counter(rule->counter).is_per_node();
    if (!daemons_refuse) lists.intern(compiled.site(site).offering_list);
  }
  for (const MinValues& rule : compiled.nodes.min_values[pool]) {
    ValueCount count(rule);
    for (const Index at : lists.things()) {
      const OfferingList& offerings = compiled.nodes.offering_lists[at];
      for (Index entry = 0; entry < offerings.entries.size(); ++entry) {
        if (fits(alone.used(), compiled.available(offerings, entry)))
          count.add(offerings.entries[entry].type);
      }
    }
    if (!count.is_enough()) return {&rule, count.values()};
  }
  return {};
}

}  // namespace nodesmith::solver
