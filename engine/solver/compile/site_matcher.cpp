#include "solver/compile/site_matcher.hpp"

namespace nodesmith::solver {

SiteMatcher::SiteMatcher(const Compiled& compiled) : compiled_(compiled) {
  for (Index key = 0; key < compiled.vocabulary.size(); ++key)
    sites_with_.emplace_back(compiled.vocabulary.id_count(key));
  Numbering numbering;
  for (SiteIndex at = 0; at < compiled.nodes.sites.size(); ++at) {
    const Site& site = compiled.site(at);
    for (Index key = 0; key < sites_with_.size(); ++key) sites_with_[key][site.values[key]].push_back(at);
    for (const Taint& taint : *site.taints) {
      const Index number =
          numbering.number(hash_of(taint), [&](Index known) { return *taints_[known].first == taint; });
      if (number == taints_.size()) taints_.emplace_back(&taint, compiled.no_sites());
      taints_[number].second.add(at);
    }
  }
}

SiteSet SiteMatcher::matching(std::string_view name, const ValueSet& values) const {
  const Vocabulary& vocabulary = compiled_.vocabulary;
  const Index key = vocabulary.key_named(name);
  SiteSet sites = compiled_.no_sites();
  const auto add_sites_with = [&](Index id) {
    for (const SiteIndex site : sites_with_[key][id]) sites.add(site);
  };
  if (values.allows_absent()) add_sites_with(Vocabulary::kAbsent);
  if (values.is_finite()) {
    for (const std::string& value : values.listed()) {
      if (const Index id = vocabulary.known_id(key, value); id != kNone) add_sites_with(id);
    }
    return sites;
  }
  for (Index id = 1; id < sites_with_[key].size(); ++id) {
    if (values.allows(vocabulary.sample(key, id))) add_sites_with(id);
  }
  return sites;
}

SiteSet SiteMatcher::matching(const Requirements& requirements) const {
  SiteSet sites = all();
  for (const auto& [key, values] : requirements) sites &= matching(key, values);
  return sites;
}

SiteSet SiteMatcher::matching_any(const NodeTerms& terms) const {
  SiteSet sites = terms.empty() ? all() : compiled_.no_sites();
  for (const Requirements& term : terms) sites |= matching(term);
  return sites;
}

SiteSet SiteMatcher::accepted_by(const PodShape& shape) const {
  return matching(shape.node_selector) & matching_any(shape.required_terms);
}

SiteSet SiteMatcher::with_key(std::string_view key) const {
  SiteSet sites = all();
  if (key == label::kHostname) return sites;
  for (const SiteIndex site : sites_with_[compiled_.vocabulary.key_named(key)][Vocabulary::kAbsent])
    sites.remove(site);
  return sites;
}

SiteSet SiteMatcher::with_devices_for(const PodShape& shape) const {
  return all().where(
      [&](SiteIndex site) { return compiled_.devices->matches(compiled_.site(site).layout, shape); });
}

SiteSet SiteMatcher::tolerated(const std::vector<Toleration>& tolerations, bool hard) const {
  SiteSet sites = all();
  for (const auto& [taint, tainted] : taints_) {
    if (taint->is_hard() == hard && !tolerates(tolerations, *taint)) sites -= tainted;
  }
  return sites;
}

}  // namespace nodesmith::solver
