#include "verifier/pod_counts.hpp"

#include <algorithm>
#include <iterator>

namespace nodesmith::verifier {

bool Question::selects(const PodShape& shape) const {
  return std::ranges::all_of(selectors, [&](const PodSelector& selector) {
    return selector.selects(shape.namespace_name, shape.labels);
  });
}

int Tally::selected_in(const std::string& value) const {
  const auto found = selected.find(value);
  return found != selected.end() ? found->second : 0;
}

Tally& Tallies::ask(const Question& question) {
  const auto [entry, is_new] = tallies_.try_emplace(question);
  Tally& tally = entry->second;
  if (!is_new) return tally;
  tally.question = &entry->first;
  for (const auto& [key, values] : question.selectors.begin()->labels) {
    if (!values.is_finite() || values.allows_absent()) continue;
    for (const std::string& value : values.listed()) by_label_[{key, value}].push_back(&tally);
    return tally;
  }
  without_label_.push_back(&tally);
  return tally;
}

const std::vector<Tally*>& Tallies::that_select(const PodShape& shape) {
  const auto [entry, is_new] = by_shape_.try_emplace(&shape);
  std::vector<Tally*>& found = entry->second;
  if (!is_new) return found;
  const auto selects = [&](const Tally* tally) { return tally->question->selects(shape); };
  std::ranges::copy_if(without_label_, std::back_inserter(found), selects);
  for (const auto& pod_label : shape.labels) {
    if (const auto listed = by_label_.find(pod_label); listed != by_label_.end())
      std::ranges::copy_if(listed->second, std::back_inserter(found), selects);
  }
  return found;
}

void Tallies::count(const PodShape& shape, const Host& host, Index host_index, bool terminating) {
  for (Tally* tally : that_select(shape)) {
    const Question& question = *tally->question;
    if (question.nodes != nullptr && (terminating || !question.nodes->includes[host_index])) continue;
    if (const std::string* value = host.labels.find(question.key)) ++tally->selected[*value];
  }
}

}  // namespace nodesmith::verifier
