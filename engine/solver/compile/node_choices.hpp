#pragma once

#include <vector>

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"
#include "solver/compile/site_matcher.hpp"

namespace nodesmith::solver {

// The distinct things that pending pods ask of a node's labels and taints.
class NodeConstraintSets {
 public:
  // Notes their requirements, and the daemons', in the vocabulary.
  NodeConstraintSets(const Census& census, Vocabulary& vocabulary);

  [[nodiscard]] Index of_entry(Index entry) const { return of_entry_[entry]; }
  // Each node selector, with each of its required terms.
  [[nodiscard]] std::vector<Requirements> selections() const;
  // In the order of of_entry's numbers. The sites have their offering lists.
  [[nodiscard]] std::vector<NodeChoice> resolve(const Compiled& compiled, const SiteMatcher& matcher,
                                                const PenaltyScale& scale) const;

 private:
  std::vector<Index> of_entry_;
  std::vector<const PodShape*> shapes_;
};

// The sites whose nodes count for a spread of this pod, before the inclusion policies.
[[nodiscard]] SiteSet with_spread_keys(const SiteMatcher& matcher, const PodShape& shape);

}  // namespace nodesmith::solver
