#include "model/selector_index.hpp"

#include <algorithm>

namespace nodesmith {
namespace {

// In place of a namespace's hash, for a selector with several.
constexpr std::uint64_t kAnyNamespace = 0;

// Of the labels that a pod must have, the one with the shortest lists: many pods and selectors share
// `app.kubernetes.io/component=server`. Null if there is no such label.
const std::pair<std::string, ValueSet>* rarest_label(const Requirements& labels, std::uint64_t scope,
                                                     const Filing& filing) {
  const std::pair<std::string, ValueSet>* best = nullptr;
  Index least = kNone;
  for (const auto& entry : labels) {
    if (!entry.second.is_finite() || entry.second.allows_absent()) continue;
    if (labels.size() == 1) return &entry;
    Index count = 0;
    for (const std::string& value : entry.second.listed())
      count += filing.count(hash_of(scope, entry.first, value));
    if (count < least) std::tie(best, least) = std::pair(&entry, count);
  }
  return best;
}

}  // namespace

Index SelectorIndex::add(std::span<const std::string> namespaces, const Requirements& labels) {
  const Index number = size();
  selectors_.emplace_back(namespaces, &labels);
  const std::uint64_t scope = namespaces.size() == 1 ? hash_of(namespaces.front()) : kAnyNamespace;
  if (const auto* label = rarest_label(labels, scope, filing_)) {
    any_spans_namespaces_ = any_spans_namespaces_ || namespaces.size() != 1;
    for (const std::string& value : label->second.listed())
      filing_.add(hash_of(scope, label->first, value), number);
  } else {
    for (const std::string& name : namespaces) filing_.add(hash_of(name), number);
  }
  return number;
}

void SelectorIndex::find(const std::string& namespace_name, const Labels& labels,
                         std::vector<Index>& found) const {
  if (selectors_.empty()) return;
  const auto note = [&](Index at) {
    const auto& [namespaces, wanted] = selectors_[at];
    if (std::ranges::binary_search(namespaces, namespace_name) && wanted->matches(labels))
      found.push_back(at);
    return false;
  };
  const std::uint64_t scope = hash_of(namespace_name);
  filing_.any_of(scope, note);
  for (const auto& [key, value] : labels) {
    filing_.any_of(hash_of(scope, key, value), note);
    if (any_spans_namespaces_) filing_.any_of(hash_of(kAnyNamespace, key, value), note);
  }
}

Index LabelIndex::add(const PodShape& shape) {
  const auto number = static_cast<Index>(shapes_.size());
  shapes_.push_back(&shape);
  const std::uint64_t scope = hash_of(shape.namespace_name);
  filing_.add(scope, number);
  for (const auto& [key, value] : shape.labels) filing_.add(hash_of(scope, key, value), number);
  return number;
}

bool LabelIndex::any_of(const PodSelector& selector, const std::function<bool(Index)>& passes) const {
  const auto test = [&](Index at) {
    return selector.selects(shapes_[at]->namespace_name, shapes_[at]->labels) && passes(at);
  };
  return std::ranges::any_of(selector.namespaces, [&](const std::string& name) {
    const std::uint64_t scope = hash_of(name);
    if (filing_.count(scope) == 0) return false;
    const auto* label = rarest_label(selector.labels, scope, filing_);
    if (label == nullptr) return filing_.any_of(scope, test);
    return std::ranges::any_of(label->second.listed(), [&](const std::string& value) {
      return filing_.any_of(hash_of(scope, label->first, value), test);
    });
  });
}

}  // namespace nodesmith
