#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hashes.hpp"
#include "model/requirements.hpp"

namespace nodesmith::solver {

// The node labels that some pod or daemon cares about. The values of a key that no requirement tells apart
// share one id, so a thousand instance types are two ids if pods only ever ask for one of them. Each value of
// a topology key has an id of its own. Note everything before asking for ids.
class Vocabulary {
 public:
  static constexpr Index kAbsent = 0;  // The id of "no such label".

  void note(const Requirements& requirements);
  // Notes the stable key of a deprecated one too.
  Index note_topology_key(std::string_view key);

  [[nodiscard]] Index size() const { return names_.size(); }
  [[nodiscard]] Index key_named(std::string_view name) const { return names_.find(name); }
  [[nodiscard]] const std::string& name_of(Index key) const { return names_[key]; }
  [[nodiscard]] bool is_topology(Index key) const { return keys_[key].topology; }
  // A deprecated topology key. Kubernetes gives a new node the stable key's value under it.
  [[nodiscard]] bool is_alias(Index key) const {
    return is_topology(key) && stable_key(name_of(key)) != name_of(key);
  }
  [[nodiscard]] Index id_count(Index key) const { return static_cast<Index>(keys_[key].samples.size()); }
  // One of the values that have this id.
  [[nodiscard]] const std::string& sample(Index key, Index id) const { return keys_[key].samples[id]; }

  Index id_of(Index key, const std::string& value);
  // kNone for a value that id_of has not seen.
  [[nodiscard]] Index known_id(Index key, const std::string& value) const;

  // Whether some requirement names this value of the key.
  [[nodiscard]] bool is_listed(std::string_view key, const std::string& value) const;

  // Values of `values` that stand for each id within it: all of a finite set, and of an open one enough to
  // stand on each side of every requirement. A missing label is not among them.
  [[nodiscard]] std::vector<std::string> representatives(Index key, const ValueSet& values) const;

 private:
  struct Key {
    bool topology = false;
    Interner<ValueSet> tests;
    std::vector<Index> bounded_tests;
    Interner<std::string> values;
    std::vector<std::vector<Index>> tests_listing;  // By value.
    std::vector<Index> ids;                         // By value; kAbsent until asked for.
    Interner<std::vector<Index>> outcomes;          // By id, less 1.
    std::vector<std::string> samples{""};
  };

  Key& key_for(std::string_view name) { return slot_at(keys_, names_.intern(std::string(name))); }

  Interner<std::string> names_;
  std::vector<Key> keys_;
};

}  // namespace nodesmith::solver
