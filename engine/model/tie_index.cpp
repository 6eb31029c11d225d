#include "model/tie_index.hpp"

#include <algorithm>

#include "model/hashes.hpp"
#include "model/pod_rules.hpp"

namespace nodesmith {

Index TieIndex::add(const PodShape& shape) {
  const Index at = by_labels_.add(shape);
  if (shape.workload != kNone) {
    by_workload_.resize(std::max<std::size_t>(by_workload_.size(), shape.workload + 1));
    by_workload_[shape.workload].push_back(at);
  }
  for (const AffinityTerm& term : shape.anti_affinity) {
    anti_affinities_.add(term.selector);
    holders_.push_back(at);
  }
  return at;
}

std::span<const Index> TieIndex::of_workload(Index workload) const {
  return workload < by_workload_.size() ? by_workload_[workload] : std::span<const Index>();
}

std::vector<Index> TieIndex::tied_to(std::span<const PodShape* const> shapes) const {
  std::vector<Index> tied;
  std::vector<Index> terms;
  Interner<Index> workloads;
  Numbering numbering;
  std::vector<const PodSelector*> selectors;
  const auto note = [&](Index at) {
    tied.push_back(at);
    return false;
  };
  for (const PodShape* shape : shapes) {
    for_each_selector(*shape, RulesCounted::kAll, [&](const PodSelector& selector) {
      const auto is_same = [&](Index at) { return *selectors[at] == selector; };
      if (numbering.number(hash_of(selector), is_same) == selectors.size())
        by_labels_.any_of(*selectors.emplace_back(&selector), note);
    });
    anti_affinities_.find(shape->namespace_name, shape->labels, terms);
    if (const Index known = workloads.size(); workloads.intern(shape->workload) == known)
      std::ranges::for_each(of_workload(shape->workload), note);
  }
  for (const Index term : terms) note(holders_[term]);
  std::ranges::sort(tied);
  tied.erase(std::unique(tied.begin(), tied.end()), tied.end());
  return tied;
}

}  // namespace nodesmith
