#include "solver/compile/node_choices.hpp"

#include <algorithm>

#include "model/pod_rules.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

void note_node_selection(const PodShape& shape, Vocabulary& vocabulary) {
  vocabulary.note(shape.node_selector);
  for (const Requirements& term : shape.required_terms) vocabulary.note(term);
}

Requirements listed_by(const RatioSpread& ratio) {
  std::vector<std::string> values;
  for (const auto& [value, share] : ratio.shares) values.push_back(value);
  return {{ratio.key, Operator::kIn, values}};
}

// Calls `visit(constraint, terms)`. The constraint comes without its terms, which only reasons need:
// `terms()` makes them.
void for_each_node_constraint(const SiteMatcher& matcher, const PodShape& shape, const auto& visit) {
  using enum ConstraintSource;
  const auto need_any = [&](ConstraintSource source, const NodeTerms& terms, Index volume = kNone) {
    if (!terms.empty()) visit({source, matcher.matching_any(terms), volume}, [&] { return terms; });
  };
  const auto need_key = [&](ConstraintSource source, const std::string& key) {
    const auto terms = [&] { return NodeTerms{Requirements{{key, Operator::kExists, {}}}}; };
    if (key != label::kHostname) visit({source, matcher.with_key(key)}, terms);
  };

  // One label at a time, so that a reason can name the one that fails.
  Requirements selection = shape.node_selector;
  if (shape.required_terms.size() == 1) selection.add(shape.required_terms.front());
  for (const auto& entry : selection) {
    visit({kSelection, matcher.matching(entry.first, entry.second)}, [&] {
      NodeTerms terms(1);
      terms.front().add(entry.first, entry.second);
      return terms;
    });
  }
  if (shape.required_terms.size() > 1) need_any(kSelection, shape.required_terms);
  for (Index at = 0; at < shape.volumes.size(); ++at) need_any(kVolume, shape.volumes[at].reachable_from, at);
  for (const SpreadConstraint& spread : shape.spreads) {
    if (spread.required) need_key(kSpreadKey, spread.topology_key);
  }
  for (const AffinityTerm& term : shape.affinity) need_key(kAffinityKey, term.topology_key);
  if (shape.ratio) need_any(kRatio, {listed_by(*shape.ratio)});
  if (!shape.claims.empty()) visit({kDevices, matcher.with_devices_for(shape)}, [] { return NodeTerms(); });
  for (const auto& [taint, sites] : matcher.taints()) {
    if (taint->is_hard() && !tolerates(shape.tolerations, *taint))
      visit({kTaint, matcher.all() - sites, kNone, taint}, [] { return NodeTerms(); });
  }
}

// A domain that only the other constraints rule out still counts for a spread.
bool removes_spread_domains(ConstraintSource source) {
  using enum ConstraintSource;
  return source == kSelection || source == kSpreadKey || source == kDevices || source == kTaint;
}

// Whether the pod's node selection leaves only finitely many values of the key.
bool names_values_of(const PodShape& shape, std::string_view key) {
  const auto names = [&](const Requirements& term) {
    return term.find(key) != nullptr && term.find(key)->is_finite();
  };
  return names(shape.node_selector) ||
         (!shape.required_terms.empty() && std::ranges::all_of(shape.required_terms, names));
}

std::vector<Penalty> penalties_of(const PodShape& shape, const SiteSet& allowed, const Compiled& compiled,
                                  const SiteMatcher& matcher, const PenaltyScale& scale) {
  std::vector<Penalty> penalties;
  const auto charge = [&](const SiteSet& sites, const Penalty& penalty) {
    if (!sites.empty()) penalties.resize(compiled.nodes.sites.size());
    for (const SiteIndex site : sites) penalties[site].add(penalty);
  };
  SiteSet unmatched = allowed;
  for (const Requirements& term : shape.required_terms)
    charge(unmatched -= matcher.matching(term), {.terms = 1});
  charge(allowed - matcher.tolerated(shape.tolerations, /*hard=*/false),
         {.preferences = scale.of(PenaltyScale::kPreferNoSchedule)});
  if (compiled.options.preference_policy == PreferencePolicy::kIgnore) return penalties;
  for (const auto& [weight, term] : shape.preferred_terms) {
    charge(allowed - matcher.matching(term), {.preferences = scale.of(weight)});
  }
  return penalties;
}

std::vector<Index> topology_keys_of(const PodShape& shape, const Vocabulary& vocabulary) {
  std::vector<Index> keys;
  const auto add = [&](std::string_view name) {
    if (name != label::kHostname) keys.push_back(vocabulary.key_named(name));
  };
  for (const SpreadConstraint& spread : shape.spreads) {
    if (spread.required) add(spread.topology_key);
  }
  for (const AffinityTerm& term : shape.affinity) add(term.topology_key);
  for (const AffinityTerm& term : shape.anti_affinity) add(term.topology_key);
  if (shape.ratio) add(shape.ratio->key);
  return keys;
}

// No requirement of a pod tells the types of a site apart, so one of them stands for all.
std::vector<Specialties> specialties_for(const PodShape& shape, const SiteSet& allowed,
                                         const Compiled& compiled) {
  std::vector<Specialties> unnamed;
  const auto read = [&](const Requirements& term) {
    if (term.empty()) return;
    if (unnamed.empty()) {
      for (const Site& site : compiled.nodes.sites) unnamed.push_back(site.specialties);
    }
    for (const SiteIndex site : allowed& compiled.nodes.special_sites)
      unnamed[site] &= unnamed_specialties(*compiled.site(site).sample, term);
  };
  read(shape.node_selector);
  std::ranges::for_each(shape.required_terms, read);
  if (compiled.options.preference_policy == PreferencePolicy::kRespect)
    std::ranges::for_each(shape.preferred_terms, read, &Weighted<Requirements>::term);
  return unnamed;
}

}  // namespace

std::vector<NodeConstraint> node_constraints_of(const SiteMatcher& matcher, const PodShape& shape) {
  std::vector<NodeConstraint> all;
  for_each_node_constraint(matcher, shape, [&](NodeConstraint&& constraint, const auto& terms) {
    all.emplace_back(std::move(constraint)).terms = terms();
  });
  return all;
}

NodeConstraintSets::NodeConstraintSets(const Census& census, const CompiledDevices* devices,
                                       Vocabulary& vocabulary) {
  const auto matches_of = [&](Index entry) {
    return devices != nullptr ? devices->matches_of(entry) : kNone;
  };
  std::vector<std::uint64_t> hashes(census.pending_entries);
  parallel_for(hashes.size(), 4096,
               [&](Index entry) { hashes[entry] = hash_of_node_constraints(*census.entries[entry].shape); });
  Numbering numbering;
  std::vector<Index> matches;
  for (Index entry = 0; entry < hashes.size(); ++entry) {
    const PodShape& shape = *census.entries[entry].shape;
    of_entry_.push_back(numbering.number(hashes[entry] + matches_of(entry), [&](Index at) {
      return matches[at] == matches_of(entry) && have_same_node_constraints(*shapes_[at], shape);
    }));
    if (of_entry_.back() != shapes_.size()) continue;
    shapes_.push_back(&shape);
    matches.push_back(matches_of(entry));
  }
  for (const PodShape* shape : shapes_) {
    note_node_selection(*shape, vocabulary);
    for (const auto& preferred : shape->preferred_terms) vocabulary.note(preferred.term);
    for (const Volume& volume : shape->volumes) {
      for (const Requirements& term : volume.reachable_from) vocabulary.note(term);
    }
    if (shape->ratio) vocabulary.note(listed_by(*shape->ratio));
  }
  for (const Census::ShapeCount& daemon : std::span(census.entries).subspan(census.first_daemon)) {
    note_node_selection(*daemon.shape, vocabulary);
  }
}

std::vector<Requirements> NodeConstraintSets::selections() const {
  std::vector<Requirements> all;
  for (const PodShape* shape : shapes_) {
    if (shape->required_terms.empty()) all.push_back(shape->node_selector);
    for (const Requirements& term : shape->required_terms) all.emplace_back(shape->node_selector).add(term);
  }
  return all;
}

std::vector<NodeChoice> NodeConstraintSets::resolve(const Compiled& compiled, const SiteMatcher& matcher,
                                                    const PenaltyScale& scale) const {
  std::vector<NodeChoice> choices(shapes_.size());
  parallel_for(choices.size(), 64, [&](Index at) {
    const PodShape& shape = *shapes_[at];
    NodeChoice& choice = choices[at];
    choice.allowed = matcher.all();
    choice.spread_domains = compiled.nodes.launch_sites;
    for_each_node_constraint(matcher, shape, [&](const NodeConstraint& constraint, const auto& /*terms*/) {
      choice.allowed &= constraint.met_at;
      if (removes_spread_domains(constraint.source)) choice.spread_domains &= constraint.met_at;
    });
    for (Index key = 0; key < compiled.vocabulary.size(); ++key) {
      if (names_values_of(shape, stable_key(compiled.vocabulary.name_of(key))))
        choice.named_keys.push_back(key);
    }

    choice.penalties = penalties_of(shape, choice.allowed, compiled, matcher, scale);
    if (!choice.allowed.intersects(compiled.nodes.special_sites)) return;
    choice.topology_keys = topology_keys_of(shape, compiled.vocabulary);
    choice.specialties = specialties_for(shape, choice.allowed, compiled);
  });
  return choices;
}

}  // namespace nodesmith::solver
