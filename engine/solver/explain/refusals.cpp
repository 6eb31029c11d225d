#include "solver/explain/refusals.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "solver/explain/wording.hpp"

namespace nodesmith::solver {

ConstraintReader::ConstraintReader(const Compiled& compiled) : matcher_(compiled) {
  Interner<Taint> taints;
  for (Index site = 0; site < compiled.sites.size(); ++site) {
    for (const Taint& taint : *compiled.sites[site].taints) {
      if (!taint.is_hard()) continue;
      const Index at = taints.intern(taint);
      if (at == hard_taints_.size()) hard_taints_.emplace_back(&taint, compiled.no_sites());
      hard_taints_[at].second.add(site);
    }
  }
}

std::vector<NodeConstraint> ConstraintReader::read(const PodShape& shape) const {
  using Origin = ConstraintSource;
  std::vector<NodeConstraint> constraints;
  const auto add_terms = [&](Origin source, NodeTerms terms, Index volume = kNone) {
    SiteSet sites = matcher_.matching_any(terms);
    constraints.push_back({source, std::move(terms), volume, nullptr, std::move(sites)});
  };
  const auto add_key = [&](Origin source, const std::string& key) {
    if (key != label::kHostname) add_terms(source, {Requirements{{key, Operator::kExists, {}}}});
  };

  Requirements selection = shape.node_selector;
  if (shape.required_terms.size() == 1) selection.add(shape.required_terms.front());
  for (const auto& [key, values] : selection) {
    NodeTerms terms(1);
    terms.front().add(key, values);
    add_terms(Origin::kSelection, std::move(terms));
  }
  if (shape.required_terms.size() > 1) add_terms(Origin::kSelection, shape.required_terms);
  for (Index at = 0; at < shape.volumes.size(); ++at) {
    const NodeTerms& terms = shape.volumes[at].reachable_from;
    if (!terms.empty()) add_terms(Origin::kVolume, terms, at);
  }
  for (const SpreadConstraint& spread : shape.spreads) {
    if (spread.required) add_key(Origin::kSpreadKey, spread.topology_key);
  }
  for (const AffinityTerm& term : shape.affinity) add_key(Origin::kAffinityKey, term.topology_key);
  if (shape.ratio) {
    std::vector<std::string> values;
    for (const auto& [value, share] : shape.ratio->shares) values.push_back(value);
    add_terms(Origin::kRatio, {Requirements{{shape.ratio->key, Operator::kIn, values}}});
  }
  for (const auto& [taint, sites] : hard_taints_) {
    if (tolerates(shape.tolerations, *taint)) continue;
    constraints.push_back({.source = Origin::kTaint, .taint = taint, .met_at = matcher_.all() - sites});
  }
  return constraints;
}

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
    case ConstraintSource::kTaint:
      break;
  }
  return concat("a node without the taint ", describe(*constraint.taint));
}

std::vector<SiteSet> all_sites_by_pool(const Compiled& compiled) {
  std::vector<SiteSet> sites(compiled.problem->pools.size(), compiled.no_sites());
  for (Index site = 0; site < compiled.sites.size(); ++site) {
    if (compiled.sites[site].pool != kNone) sites[compiled.sites[site].pool].add(site);
  }
  return sites;
}

HostLoad load_alone(const Compiled& compiled, Index pod_class) {
  HostLoad alone(compiled);
  alone.add(compiled, pod_class, 1);
  return alone;
}

const Rule* refusing_rule(const PlacementState& state, Index pod_class, Index site, const HostLoad& load) {
  FilterResult result;
  state.filter_node(pod_class, site, load, result);
  return result.refusal != nullptr ? result.refusal : state.filter_site(pod_class, site).refusal;
}

Index exceeded_quota(const Compiled& compiled, const RemainingLimits& limits, Offer offer) {
  const std::vector<Index>& quotas = compiled.sites[offer.site].quotas;
  for (Index at = 0; at < quotas.size(); ++at) {
    if (limits.charges(offer)[at] > limits.left(quotas[at])) return at;
  }
  return kNone;
}

MissedMinValues missed_min_values(const PlacementState& state, Index pod_class, Index pool) {
  const Compiled& compiled = state.compiled();
  const SiteSet& of_pool = compiled.sites_of_pool[pool];
  if (compiled.min_values[pool].empty() || compiled.classes[pod_class].sites.intersects(of_pool)) return {};
  if (compiled.options.min_values_policy != MinValuesPolicy::kStrict) return {};

  const HostLoad alone = load_alone(compiled, pod_class);
  Interner<Index> lists;
  for (const Index site : compiled.choice_of(pod_class).allowed& of_pool) {
    const Rule* rule = nullptr;
    if (!compiled.sites[site].daemon_counts.empty()) rule = refusing_rule(state, pod_class, site, HostLoad());
    const bool daemons_refuse = rule != nullptr && rule->test == Rule::Test::kAtMost &&
                                compiled.counters[rule->counter].key == TopologyCounter::kPerNode;
    if (!daemons_refuse) lists.intern(compiled.sites[site].offering_list);
  }
  for (const MinValues& rule : compiled.min_values[pool]) {
    Interner<Index> values;
    for (const Index at : lists.things()) {
      const OfferingList& offerings = compiled.offering_lists[at];
      for (Index entry = 0; entry < offerings.entries.size(); ++entry) {
        if (!fits(alone.used(), compiled.available(offerings, entry))) continue;
        for (const Index value : rule.values_of_type[offerings.entries[entry].type]) values.intern(value);
      }
    }
    if (const auto count = static_cast<int>(values.size()); count < rule.least) return {&rule, count};
  }
  return {};
}

}  // namespace nodesmith::solver
