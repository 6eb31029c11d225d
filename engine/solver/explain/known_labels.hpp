#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// The node labels that the catalogs, pools and nodes have, gathered when first asked for. Lists are sorted.
class KnownLabels {
 public:
  explicit KnownLabels(const Compiled& compiled);

  // The named values that a node of the pool can have. With no pool: those of the existing nodes.
  const std::vector<std::string>& values_in(Index pool, const std::string& key);
  // ` (did you mean …?)` for the first key or value that nothing has but that is close to a known one.
  std::string hint_for(const NodeTerms& terms);

 private:
  using Values = std::optional<std::vector<std::string>>;  // None: nothing speaks of the key.

  const std::vector<std::string>& keys();
  const std::vector<std::string>& values_anywhere(const std::string& key);
  [[nodiscard]] std::vector<std::string> values_of_nodes(const std::string& key) const;
  const Values& values_of_types(const Catalog& catalog, const std::vector<Index>& lists,
                                const std::string& key);
  std::vector<std::string> values_of_pool(Index at, const std::string& key);
  std::string meant_for(const std::string& key, const ValueSet& values);

  const Compiled& compiled_;
  const Problem& problem_;
  std::vector<const Catalog*> catalogs_;
  std::vector<std::string> keys_;
  std::map<std::string, std::vector<std::string>> anywhere_;
  std::map<std::pair<Index, std::string>, std::vector<std::string>> in_pool_;
  std::map<std::pair<std::vector<Index>, std::string>, Values> of_types_;  // Pools share lists.
  std::map<std::pair<std::string, ValueSet>, std::string> meant_;
};

}  // namespace nodesmith::solver
