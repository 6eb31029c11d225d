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
    if (!sites.empty()) penalties.resize(compiled.sites.size());
    for (const Index site : sites) penalties[site].add(penalty);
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
      for (const Site& site : compiled.sites) unnamed.push_back(site.specialties);
    }
    for (const Index site : allowed& compiled.special_sites)
      unnamed[site] &= unnamed_specialties(*compiled.sites[site].sample, term);
  };
  read(shape.node_selector);
  std::ranges::for_each(shape.required_terms, read);
  if (compiled.options.preference_policy == PreferencePolicy::kRespect)
    std::ranges::for_each(shape.preferred_terms, read, &Weighted<Requirements>::term);
  return unnamed;
}

}  // namespace

NodeConstraintSets::NodeConstraintSets(const Census& census, Vocabulary& vocabulary) {
  std::vector<std::uint64_t> hashes(census.pending_entries);
  parallel_for(hashes.size(), 4096,
               [&](Index entry) { hashes[entry] = hash_of_node_constraints(*census.entries[entry].shape); });
  Numbering numbering;
  for (Index entry = 0; entry < hashes.size(); ++entry) {
    const PodShape& shape = *census.entries[entry].shape;
    of_entry_.push_back(numbering.number(
        hashes[entry], [&](Index at) { return have_same_node_constraints(*shapes_[at], shape); }));
    if (of_entry_.back() == shapes_.size()) shapes_.push_back(&shape);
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
    choice.allowed = matcher.accepted_by(shape) & matcher.tolerated(shape.tolerations, /*hard=*/true) &
                     with_spread_keys(matcher, shape);
    choice.spread_domains = choice.allowed & compiled.launch_sites;
    for (Index key = 0; key < compiled.vocabulary.size(); ++key) {
      if (names_values_of(shape, stable_key(compiled.vocabulary.name_of(key))))
        choice.named_keys.push_back(key);
    }
    for (const Volume& volume : shape.volumes) choice.allowed &= matcher.matching_any(volume.reachable_from);
    for (const AffinityTerm& term : shape.affinity) choice.allowed &= matcher.with_key(term.topology_key);
    if (shape.ratio) choice.allowed &= matcher.matching(listed_by(*shape.ratio));
    choice.penalties = penalties_of(shape, choice.allowed, compiled, matcher, scale);
    if (!choice.allowed.intersects(compiled.special_sites)) return;
    choice.topology_keys = topology_keys_of(shape, compiled.vocabulary);
    choice.specialties = specialties_for(shape, choice.allowed, compiled);
  });
  return choices;
}

SiteSet with_spread_keys(const SiteMatcher& matcher, const PodShape& shape) {
  SiteSet sites = matcher.all();
  for (const SpreadConstraint& spread : shape.spreads) {
    if (spread.required) sites &= matcher.with_key(spread.topology_key);
  }
  return sites;
}

}  // namespace nodesmith::solver
