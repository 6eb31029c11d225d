#include "solver/explain/known_labels.hpp"

#include <algorithm>
#include <string_view>

#include "base/text.hpp"

namespace nodesmith::solver {
namespace {

using Words = Interner<std::string_view>;

std::vector<std::string> sorted(const Words& words) {
  std::vector<std::string_view> all = words.things();
  std::ranges::sort(all);
  return {all.begin(), all.end()};
}

// Returns whether the labels speak of the key.
bool add_values(Words& words, const Requirements& labels, std::string_view key) {
  const ValueSet* values = labels.find(key);
  if (values == nullptr || !values->is_finite()) return values != nullptr;
  for (const std::string& value : values->listed()) words.intern(value);
  return true;
}

void for_each_label_set(const Catalog& catalog, const auto& visit) {
  Interner<const Requirements*> of_offerings;
  for (const InstanceType& type : catalog.types) {
    visit(type.labels);
    for (const Offering& offering : type.offerings) of_offerings.intern(offering.requirements.get());
  }
  for (const Requirements* labels : of_offerings.things()) visit(*labels);
}

std::string_view without_prefix(std::string_view key) { return key.substr(key.rfind('/') + 1); }

}  // namespace

KnownLabels::KnownLabels(const Compiled& compiled) : compiled_(compiled), problem_(*compiled.problem) {
  for (const NodePool& pool : problem_.pools) {
    if (std::ranges::count(catalogs_, pool.catalog.get()) == 0) catalogs_.push_back(pool.catalog.get());
  }
}

const std::vector<std::string>& KnownLabels::keys() {
  if (!keys_.empty()) return keys_;
  Words words;
  for (const std::string_view key : {label::kHostname, label::kNodeName}) words.intern(key);
  const auto add_keys = [&](const auto& labels) {
    for (const auto& entry : labels) words.intern(entry.first);
  };
  for (const Catalog* catalog : catalogs_) {
    for_each_label_set(*catalog, add_keys);
    for (const std::string& key : catalog->free_keys) words.intern(key);
  }
  for (const NodePool& pool : problem_.pools) add_keys(pool.requirements);
  for (const Node& node : problem_.nodes) add_keys(node.labels);
  return keys_ = sorted(words);
}

std::vector<std::string> KnownLabels::values_of_nodes(const std::string& key) const {
  Words words;
  for (const Node& node : problem_.nodes) {
    const std::string* value = key == label::kNodeName ? &node.name : node.labels.find(key);
    if (value != nullptr) words.intern(*value);
  }
  return sorted(words);
}

const KnownLabels::Values& KnownLabels::values_of_types(const Catalog& catalog,
                                                        const std::vector<Index>& lists,
                                                        const std::string& key) {
  const auto [known, is_new] = of_types_.try_emplace({lists, key});
  if (!is_new) return known->second;
  Words words;
  bool is_given = false;
  std::vector<bool> seen(catalog.types.size());
  for (const Index list : lists) {
    for (const PricedType& entry : compiled_.nodes.offering_lists[list].entries) {
      if (!seen[entry.type]) is_given |= add_values(words, catalog.types[entry.type].labels, key);
      seen[entry.type] = true;
    }
  }
  if (is_given) known->second = sorted(words);
  return known->second;
}

// The offerings decide, else the types, else the pool.
std::vector<std::string> KnownLabels::values_of_pool(Index at, const std::string& key) {
  const NodePool& pool = problem_.pools[at];
  Words words;
  bool offerings_decide = false;
  Interner<Index> lists;
  for (const SiteIndex site : compiled_.nodes.sites_of_pool[at]) {
    lists.intern(compiled_.site(site).offering_list);
    for (const Requirements* labels : compiled_.site(site).offering_labels)
      offerings_decide |= add_values(words, *labels, key);
  }
  Values values = offerings_decide ? sorted(words) : values_of_types(*pool.catalog, lists.things(), key);
  if (!values) {
    add_values(words, pool.requirements, key);
    return sorted(words);
  }
  if (const ValueSet* allowed = pool.requirements.find(key)) {
    std::erase_if(*values, [&](const std::string& value) { return !allowed->allows(value); });
  }
  return std::move(*values);
}

const std::vector<std::string>& KnownLabels::values_in(Index pool, const std::string& key) {
  const auto [known, is_new] = in_pool_.try_emplace({pool, key});
  if (is_new) known->second = pool == kNone ? values_of_nodes(key) : values_of_pool(pool, key);
  return known->second;
}

const std::vector<std::string>& KnownLabels::values_anywhere(const std::string& key) {
  const auto [known, is_new] = anywhere_.try_emplace(key);
  if (!is_new) return known->second;
  Words words;
  for (const Catalog* catalog : catalogs_) {
    for_each_label_set(*catalog, [&](const Requirements& labels) { add_values(words, labels, key); });
  }
  for (const NodePool& pool : problem_.pools) add_values(words, pool.requirements, key);
  for (const std::string& value : values_in(kNone, key)) words.intern(value);
  return known->second = sorted(words);
}

std::string KnownLabels::meant_for(const std::string& key, const ValueSet& values) {
  const Vocabulary& vocabulary = compiled_.vocabulary;
  const bool is_on_a_site = vocabulary.id_count(vocabulary.key_named(key)) > 1;
  if (!is_on_a_site && !std::ranges::binary_search(keys(), key)) {
    if (const auto meant = likely_meant(key, keys())) return *meant;
    // A wrong or missing prefix, as in `zone` or `kubernetes.io/instance-type`.
    const auto same_name = std::ranges::find(keys(), without_prefix(key), without_prefix);
    return same_name == keys().end() ? "" : *same_name;
  }
  for (const std::string& value : values.is_finite() ? values.listed() : std::span<const std::string>()) {
    if (parse_integer(value)) continue;
    if (const auto meant = likely_meant(value, values_anywhere(key))) return *meant;
  }
  return "";
}

std::string KnownLabels::hint_for(const NodeTerms& terms) {
  for (const Requirements& term : terms) {
    for (const auto& entry : term) {
      if (entry.second.allows_absent()) continue;
      const auto [known, is_new] = meant_.try_emplace(entry);
      if (is_new) known->second = meant_for(entry.first, entry.second);
      if (!known->second.empty()) return concat(" (did you mean ", known->second, "?)");
    }
  }
  return "";
}

}  // namespace nodesmith::solver
