#include "loader/offerings.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "document/parse.hpp"
#include "manifests/values.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {

Requirements parse_requirements(const Source& source) {
  Notices notices;
  Requirements all;
  for (const Document& document : parse_documents(source))
    all.add(read_requirements(document.root(), LabelDialect::kKarpenter, notices));
  for (const Notice& notice : notices.list()) throw InputError(notice.location, notice.text);
  return all;
}

Catalog filter_offerings(const NodePool& pool, CatalogFilter filter) {
  Catalog kept = *pool.catalog;
  filter.labels.add(pool.requirements);
  // Where a type is silent, a node takes what its pool allows, as it does for a free key.
  for (const auto& [key, values] : pool.requirements) kept.free_keys.push_back(key);
  std::ranges::sort(kept.free_keys);
  return filter_catalog(std::move(kept), filter);
}

std::vector<std::string> known_values(const Problem& problem, const std::string& key) {
  std::set<std::string> all;
  std::set<const Catalog*> seen;
  for (const NodePool& pool : problem.pools) {
    if (!seen.insert(pool.catalog.get()).second) continue;
    for (const InstanceType& type : pool.catalog->types) {
      for (const Offering& offering : type.offerings) {
        const ValueSet* values = label_values(type, offering, key);
        if (values != nullptr && values->is_finite())
          all.insert(values->listed().begin(), values->listed().end());
      }
    }
  }
  for (const Node& node : problem.nodes) {
    if (const std::string* value = node.labels.find(key)) all.insert(*value);
  }
  return {all.begin(), all.end()};
}

}  // namespace nodesmith
