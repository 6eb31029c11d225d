#include "verifier/possible_nodes.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace nodesmith::verifier {
namespace {

// No valid name, so no requirement can list it.
constexpr std::string_view kUnbornName = "(new node)";

using Choice = std::optional<std::string>;  // A label's value, or no label.

bool is_satisfiable(const Requirements& labels) {
  return std::ranges::none_of(labels, [](const auto& entry) { return entry.second.is_empty(); });
}

// Of an open set, enough values to stand on each side of each test in `tests`.
std::set<Choice> choices_in(const ValueSet& values, const std::set<ValueSet>& tests) {
  std::set<Choice> choices;
  if (values.allows_absent()) choices.emplace();
  if (values.is_finite()) {
    choices.insert(values.listed().begin(), values.listed().end());
    return choices;
  }
  ValueSet unlisted = values;
  for (const ValueSet& test : tests) unlisted.intersect({Operator::kNotIn, test.listed()});
  const auto add_one_of = [&](ValueSet some, const ValueSet& narrower) {
    some.intersect(narrower);
    if (const Choice value = some.any_value()) choices.insert(value);
  };
  add_one_of(unlisted, {});
  for (const ValueSet& test : tests) {
    for (const std::string& value : test.listed()) add_one_of(values, ValueSet::only(value));
    if (const auto least = test.least()) add_one_of(unlisted, {Operator::kLt, {std::to_string(*least)}});
    if (const auto most = test.most()) add_one_of(unlisted, {Operator::kGt, {std::to_string(*most)}});
  }
  return choices;
}

std::vector<Labels> extended(const std::vector<Labels>& labellings, const std::string& key,
                             const std::set<Choice>& choices) {
  std::vector<Labels> longer;
  for (const Labels& labels : labellings) {
    for (const Choice& choice : choices) {
      longer.push_back(labels);
      if (choice) longer.back()[key] = *choice;
    }
  }
  return longer;
}

}  // namespace

void NewNodeConstraints::add(const NodeTerms& alternatives) {
  if (!alternatives.empty()) terms.insert(alternatives);
}

void NewNodeConstraints::add_node_selection(const PodShape& shape) {
  if (!shape.node_selector.empty()) add({shape.node_selector});
  add(shape.required_terms);
}

PossibleNodes::PossibleNodes(const Problem& problem, Index pool, NewNodeConstraints constraints)
    : pool_(problem.pools[pool]), constraints_(std::move(constraints)), keys_in_play_(constraints_.keys) {
  NewNodeConstraints of_daemons;
  for (const Daemon& daemon : problem.daemons) {
    if (barring_taint(daemon.shape.tolerations, pool_.taints) != nullptr) continue;
    daemons_.push_back(&daemon);
    of_daemons.add_node_selection(daemon.shape);
  }
  for (const NodeTerms& alternatives : of_daemons.terms) {
    for (const Requirements& term : alternatives) {
      for (const auto& [key, values] : term) daemon_sets_[key].insert(values);
    }
  }
  for (const auto& [key, tests] : daemon_sets_) keys_in_play_.insert(key);
  for (const NodeTerms& alternatives : constraints_.terms) {
    for (const Requirements& term : alternatives) {
      for (const auto& [key, values] : term) keys_in_play_.insert(key);
    }
  }
}

const std::set<PossibleNode>& PossibleNodes::of_type(Index type) {
  const auto [entry, is_new] = by_type_.try_emplace(type);
  const InstanceType& instance_type = pool_.catalog->types[type];
  if (!is_new || !pool_.requirements.overlaps(instance_type.labels)) return entry->second;
  std::set<Requirements> launchable;
  for (const Offering& offering : instance_type.offerings) {
    if (can_launch(pool_, instance_type, offering))
      launchable.insert(labels_in_play(instance_type, offering));
  }
  for (const Requirements& labels : launchable) {
    for (const Requirements& narrowed : narrowed_by_constraints(labels))
      add_labellings(narrowed, entry->second);
  }
  return entry->second;
}

// A free key that nothing speaks of is left out, so that it stays open to constraints.
Requirements PossibleNodes::labels_in_play(const InstanceType& type, const Offering& offering) const {
  Requirements labels;
  for (const std::string& key : keys_in_play_) {
    if (key == label::kHostname || key == label::kNodeName) labels.add(key, ValueSet::only(kUnbornName));
    for (const Requirements* source : {&pool_.requirements, &type.labels, offering.requirements.get()}) {
      if (const ValueSet* values = source->find(key)) labels.add(key, *values);
    }
    if (labels.find(key) == nullptr && !std::ranges::binary_search(pool_.catalog->free_keys, key))
      labels.add(key, {Operator::kDoesNotExist, {}});
  }
  return labels;
}

std::set<Requirements> PossibleNodes::narrowed_by_constraints(const Requirements& labels) const {
  std::set<Requirements> ways = {labels};
  for (const NodeTerms& alternatives : constraints_.terms) {
    std::set<Requirements> narrower;
    for (const Requirements& way : ways) {
      for (const Requirements& term : alternatives) {
        if (!way.overlaps(term)) continue;
        Requirements both = way;
        both.add(term);
        if (is_satisfiable(both)) narrower.insert(std::move(both));
      }
    }
    ways = std::move(narrower);
  }
  return ways;
}

void PossibleNodes::add_labellings(const Requirements& labels, std::set<PossibleNode>& found) const {
  std::vector<Labels> labellings(1);
  for (const auto& [key, values] : labels) {
    const auto tests = daemon_sets_.find(key);
    if (tests != daemon_sets_.end()) {
      labellings = extended(labellings, key, choices_in(values, tests->second));
    } else if (constraints_.keys.contains(key)) {
      labellings = extended(labellings, key, choices_in(values, {}));
    }
  }
  for (const Labels& labelling : labellings) {
    if (!std::ranges::all_of(constraints_.keys,
                             [&](const std::string& key) { return labelling.contains(key); }))
      continue;
    PossibleNode way;
    for (const std::string& key : constraints_.keys) {
      if (labels.find(key)->is_finite()) way.values[key] = labelling.get(key);
    }
    for (const Daemon* daemon : daemons_) {
      if (!daemon->shape.accepts(labelling)) continue;
      way.daemons.add(daemon->shape);
      way.which_daemons.push_back(daemon);
    }
    found.insert(std::move(way));
  }
}

bool fits(const PodUsage& pods, const InstanceType& type, const PossibleNode& way, double headroom_percent) {
  return !short_resource(type.allocatable, pods, way.daemons, headroom_percent) &&
         clashing_port(pods.ports, way.daemons.ports) == nullptr;
}

bool can_launch(const NodePool& pool, const InstanceType& type, const Offering& offering) {
  if (!offering.available || !pool.requirements.overlaps(type.labels)) return false;
  return std::ranges::all_of(*offering.requirements, [&](const auto& entry) {
    ValueSet values = entry.second;
    for (const Requirements* source : {&pool.requirements, &type.labels}) {
      if (const ValueSet* theirs = source->find(entry.first)) values.intersect(*theirs);
    }
    return !values.is_empty();
  });
}

}  // namespace nodesmith::verifier
