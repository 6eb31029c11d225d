#include "solver/compile/selector_index.hpp"

#include <algorithm>

namespace nodesmith::solver {

Index SelectorIndex::add(const PodSelector& selector) {
  const Index number =
      numbering_.number(hash_of(selector), [&](Index at) { return *selectors_[at] == selector; });
  if (number == size()) selectors_.push_back(&selector);
  return number;
}

Index SelectorIndex::add_conjunction(const std::vector<AffinityTerm>& terms) {
  if (terms.size() == 1) return add(terms.front().selector);
  PodSelector& all = conjunctions_.emplace_back(terms.front().selector);
  for (const AffinityTerm& term : terms) {
    all.labels.add(term.selector.labels);
    std::erase_if(all.namespaces, [&](const std::string& name) {
      return !std::ranges::binary_search(term.selector.namespaces, name);
    });
  }
  return add(all);
}

void SelectorIndex::build() {
  const auto file = [&](std::uint64_t key_hash, Index selector) {
    const Index key = keys_.intern(key_hash);
    first_filed_.resize(keys_.size(), kNone);
    filings_.emplace_back(selector, std::exchange(first_filed_[key], static_cast<Index>(filings_.size())));
  };
  std::vector<int> crowd;  // By key.
  for (Index at = 0; at < size(); ++at) {
    // The least crowded label: many selectors share `app.kubernetes.io/component=server`.
    const std::pair<std::string, ValueSet>* best = nullptr;
    int best_crowd = 0;
    for (const auto& entry : selectors_[at]->labels) {
      if (!entry.second.is_finite() || entry.second.allows_absent()) continue;
      int its_crowd = 0;
      for (const std::string& value : entry.second.listed()) {
        const Index key = keys_.find(hash_of(entry.first, value));
        its_crowd += key < crowd.size() ? crowd[key] : 0;
      }
      if (best == nullptr || its_crowd < best_crowd)
        std::tie(best, best_crowd) = std::pair(&entry, its_crowd);
    }
    if (best == nullptr) {
      for (const std::string& name : selectors_[at]->namespaces) file(hash_of(name), at);
      continue;
    }
    for (const std::string& value : best->second.listed()) {
      const std::uint64_t key_hash = hash_of(best->first, value);
      file(key_hash, at);
      crowd.resize(keys_.size());
      ++crowd[keys_.find(key_hash)];
    }
  }
}

void SelectorIndex::find(const PodShape& shape, std::vector<Index>& found) const {
  if (selectors_.empty()) return;
  const auto try_filed = [&](std::uint64_t key_hash) {
    const Index key = keys_.find(key_hash);
    for (Index at = key == kNone ? kNone : first_filed_[key]; at != kNone; at = filings_[at].second) {
      const Index selector = filings_[at].first;
      if (selectors_[selector]->selects(shape.namespace_name, shape.labels)) found.push_back(selector);
    }
  };
  try_filed(hash_of(shape.namespace_name));
  for (const auto& [key, value] : shape.labels) try_filed(hash_of(key, value));
}

}  // namespace nodesmith::solver
