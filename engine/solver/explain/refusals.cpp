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
  using Origin = NodeConstraint::Source;
  std::vector<NodeConstraint> conditions;
  const auto add_terms = [&](Origin source, NodeTerms terms, Index volume = kNone) {
    SiteSet sites = matcher_.matching_any(terms);
    conditions.push_back({source, std::move(terms), volume, nullptr, std::move(sites)});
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
    conditions.push_back({.source = Origin::kTaint, .taint = taint, .met_at = matcher_.all() - sites});
  }
  return conditions;
}

std::string describe(const NodeConstraint& condition, const PodShape& shape) {
  switch (condition.source) {
    case NodeConstraint::Source::kSelection:
      return describe(condition.terms);
    case NodeConstraint::Source::kVolume:
      return concat(describe(condition.terms), " for ", describe(shape.volumes[condition.volume]));
    case NodeConstraint::Source::kSpreadKey:
      return concat("the label ", condition.only_label()->first, " for its topology spread");
    case NodeConstraint::Source::kAffinityKey:
      return concat("the label ", condition.only_label()->first, " for its pod affinity");
    case NodeConstraint::Source::kRatio:
      return concat(describe(condition.terms), " for its nodesmith.io/spread ratio");
    case NodeConstraint::Source::kTaint:
      break;
  }
  return concat("a node without the taint ", describe(*condition.taint));
}

std::vector<SiteSet> all_sites_by_pool(const Compiled& compiled) {
  std::vector<SiteSet> sites(compiled.problem->pools.size(), compiled.no_sites());
  for (Index site = 0; site < compiled.sites.size(); ++site) {
    if (compiled.sites[site].pool != kNone) sites[compiled.sites[site].pool].add(site);
  }
  return sites;
}

Load load_alone(const Compiled& compiled, Index pod_class) {
  Load alone(compiled);
  alone.add(compiled, pod_class, 1);
  return alone;
}

const Rule* refusing_rule(const Cluster& cluster, Index pod_class, Index site, const Load& load) {
  Verdict verdict;
  cluster.judge_node(pod_class, site, load, verdict);
  return verdict.refusal != nullptr ? verdict.refusal : cluster.judge_site(pod_class, site).refusal;
}

Index exceeded_quota(const Compiled& compiled, const Budget& budget, Offer offer) {
  const std::vector<Index>& quotas = compiled.sites[offer.site].quotas;
  for (Index at = 0; at < quotas.size(); ++at) {
    if (budget.charges(offer)[at] > budget.left(quotas[at])) return at;
  }
  return kNone;
}

MissedMinValues missed_min_values(const Cluster& cluster, Index pod_class, Index pool) {
  const Compiled& compiled = cluster.compiled();
  const SiteSet& of_pool = compiled.sites_of_pool[pool];
  if (compiled.min_values[pool].empty() || compiled.classes[pod_class].sites.intersects(of_pool)) return {};
  if (compiled.options.min_values_policy != MinValuesPolicy::kStrict) return {};

  const Load alone = load_alone(compiled, pod_class);
  Interner<Index> menus;
  for (const Index site : compiled.choice_of(pod_class).allowed& of_pool) {
    const Rule* rule = nullptr;
    if (!compiled.sites[site].daemon_counts.empty()) rule = refusing_rule(cluster, pod_class, site, Load());
    const bool daemons_refuse = rule != nullptr && rule->test == Rule::Test::kAtMost &&
                                compiled.tallies[rule->tally].key == Tally::kPerNode;
    if (!daemons_refuse) menus.intern(compiled.sites[site].menu);
  }
  for (const MinValues& rule : compiled.min_values[pool]) {
    Interner<Index> values;
    for (const Index at : menus.things()) {
      const Menu& menu = compiled.menus[at];
      for (Index entry = 0; entry < menu.entries.size(); ++entry) {
        if (!fits(alone.used(), compiled.room(menu, entry))) continue;
        for (const Index value : rule.values_of_type[menu.entries[entry].type]) values.intern(value);
      }
    }
    if (const auto count = static_cast<int>(values.size()); count < rule.least) return {&rule, count};
  }
  return {};
}

}  // namespace nodesmith::solver
