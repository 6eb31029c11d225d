#include "solver/compile/vocabulary.hpp"

namespace nodesmith::solver {

void Vocabulary::note(const Requirements& requirements) {
  for (const auto& [name, test] : requirements) {
    Key& key = key_for(name);
    const Index known = key.tests.size();
    if (key.tests.intern(test) < known) continue;
    if (test.least() || test.most()) key.bounded_tests.push_back(known);
    for (const std::string& value : test.listed()) {
      slot_at(key.tests_listing, key.values.intern(value)).push_back(known);
    }
  }
}

Index Vocabulary::note_topology_key(std::string_view key) {
  key_for(key).topology = true;
  if (stable_key(key) != key) key_for(stable_key(key)).topology = true;
  return key_named(key);
}

Index Vocabulary::id_of(Index key_index, const std::string& value) {
  Key& key = keys_[key_index];
  const Index at = key.values.intern(value);
  key.ids.resize(key.values.size(), kAbsent);
  if (key.ids[at] != kAbsent) return key.ids[at];

  std::vector<Index> outcome = slot_at(key.tests_listing, at);
  for (const Index test : key.bounded_tests) outcome.push_back(key.tests[test].allows(value) ? 1 : 0);
  if (key.topology) outcome = {at};
  const Index id = key.outcomes.intern(outcome) + 1;
  if (id == key.samples.size()) key.samples.push_back(value);
  return key.ids[at] = id;
}

Index Vocabulary::known_id(Index key, const std::string& value) const {
  const std::vector<Index>& ids = keys_[key].ids;
  const Index at = keys_[key].values.find(value);
  return at < ids.size() && ids[at] != kAbsent ? ids[at] : kNone;
}

bool Vocabulary::is_listed(std::string_view key, const std::string& value) const {
  const Index known = key_named(key);
  const Index at = known == kNone ? kNone : keys_[known].values.find(value);
  return at != kNone && !keys_[known].tests_listing[at].empty();
}

std::vector<std::string> Vocabulary::representatives(Index key_index, const ValueSet& values) const {
  if (values.is_finite()) return values.listed();
  const Key& key = keys_[key_index];
  std::vector<std::string> listed;
  for (Index at = 0; at < key.values.size(); ++at) {
    if (!key.tests_listing[at].empty()) listed.push_back(key.values[at]);
  }
  ValueSet unlisted = values;
  unlisted.intersect({Operator::kNotIn, listed});

  std::vector<std::string> found;
  const auto add_one_within = [&](const ValueSet& range) {
    ValueSet both = unlisted;
    both.intersect(range);
    if (auto value = both.any_value()) found.push_back(std::move(*value));
  };
  // Inventing a value would invent a spread domain, so that is done only where the label must be there.
  if (!key.topology || !values.allows_absent()) add_one_within({});
  for (const Index test : key.bounded_tests) {
    add_one_within(key.tests[test]);
    if (const auto least = key.tests[test].least()) add_one_within({Operator::kLt, {std::to_string(*least)}});
    if (const auto most = key.tests[test].most()) add_one_within({Operator::kGt, {std::to_string(*most)}});
  }
  for (std::string& value : listed) {
    if (values.allows(value)) found.push_back(std::move(value));
  }
  return found;
}

}  // namespace nodesmith::solver
