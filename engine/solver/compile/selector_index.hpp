#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "model/hashes.hpp"
#include "model/pod.hpp"

namespace nodesmith::solver {

// Numbers selectors, and finds those that select a pod without trying each.
class SelectorIndex {
 public:
  // `selector` must outlive the index.
  Index add(const PodSelector& selector);
  // The selector of the pods that every term selects.
  Index add_conjunction(const std::vector<AffinityTerm>& terms);

  [[nodiscard]] Index size() const { return static_cast<Index>(selectors_.size()); }

  // Call once, after the last add.
  void build();
  // Appends the selectors that select the shape.
  void find(const PodShape& shape, std::vector<Index>& found) const;

 private:
  std::vector<const PodSelector*> selectors_;
  std::deque<PodSelector> conjunctions_;
  Numbering numbering_;

  // Each selector is filed under the labels of which a pod must have one, or else under its namespaces. Keys
  // are hashes, since a collision costs only a test.
  Interner<std::uint64_t> keys_;
  std::vector<Index> first_filed_;                // By key.
  std::vector<std::pair<Index, Index>> filings_;  // A selector, and the next filing under its key.
};

}  // namespace nodesmith::solver
