#include "verifier/pod_counts.hpp"

#include <algorithm>
#include <iterator>

namespace nodesmith::verifier {

bool CountQuery::selects(const PodShape& shape) const {
  return std::ranges::all_of(selectors, [&](const PodSelector& selector) {
    return selector.selects(shape.namespace_name, shape.labels);
  });
}

int DomainCounts::selected_in(const std::string& value) const {
  const auto found = selected.find(value);
  return found != selected.end() ? found->second : 0;
}

DomainCounts& PodCounts::ask(const CountQuery& query) {
  const auto [entry, is_new] = all_counts_.try_emplace(query);
  DomainCounts& counts = entry->second;
  if (!is_new) return counts;
  counts.query = &entry->first;
  for (const auto& [key, values] : query.selectors.begin()->labels) {
    if (!values.is_finite() || values.allows_absent()) continue;
    for (const std::string& value : values.listed()) by_label_[{key, value}].push_back(&counts);
    return counts;
  }
  without_label_.push_back(&counts);
  return counts;
}

const std::vector<DomainCounts*>& PodCounts::that_select(const PodShape& shape) {
  const auto [entry, is_new] = by_shape_.try_emplace(&shape);
  std::vector<DomainCounts*>& found = entry->second;
  if (!is_new) return found;
  const auto selects = [&](const DomainCounts* counts) { return counts->query->selects(shape); };
  std::ranges::copy_if(without_label_, std::back_inserter(found), selects);
  for (const auto& pod_label : shape.labels) {
    if (const auto listed = by_label_.find(pod_label); listed != by_label_.end())
      std::ranges::copy_if(listed->second, std::back_inserter(found), selects);
  }
  return found;
}

void PodCounts::count(const PodShape& shape, const AuditedHost& host, Index host_index, bool terminating) {
  for (DomainCounts* counts : that_select(shape)) {
    const CountQuery& query = *counts->query;
    if (query.nodes != nullptr && (terminating || !query.nodes->includes[host_index])) continue;
    if (const std::string* value = host.labels.find(query.key)) ++counts->selected[*value];
  }
}

}  // namespace nodesmith::verifier
