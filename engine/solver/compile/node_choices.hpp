#pragma once

#include <vector>

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"
#include "solver/compile/site_matcher.hpp"

// Which nodes a pod may use, by their labels, taints and kinds of device.
//
// The sites that the search may use and the reasons that users read both come from for_each_node_constraint
// in node_choices.cpp. CONTRIBUTING.md has the steps for adding a rule to it.
namespace nodesmith::solver {

enum class ConstraintSource : std::uint8_t {
  kSelection,
  kVolume,
  kSpreadKey,
  kAffinityKey,
  kRatio,
  kDevices,
  kTaint
};

// One thing that a pod asks of a node's labels, taints or devices. Together they make NodeChoice::allowed.
struct NodeConstraint {
  ConstraintSource source = ConstraintSource::kSelection;
  SiteSet met_at;
  Index volume = kNone;  // In the shape's volumes.
  const Taint* taint = nullptr;
  NodeTerms terms;  // Alternatives.

  // Null unless the constraint speaks of one label only.
  [[nodiscard]] const std::pair<std::string, ValueSet>* only_label() const {
    return terms.size() == 1 && terms[0].size() == 1 ? &*terms[0].begin() : nullptr;
  }
};

// In the order in which reasons name them.
[[nodiscard]] std::vector<NodeConstraint> node_constraints_of(const SiteMatcher& matcher,
                                                              const PodShape& shape);

// The distinct things that pending pods ask of a node's labels, taints and devices.
class NodeConstraintSets {
 public:
  // Notes their requirements, and the daemons', in the vocabulary.
  NodeConstraintSets(const Census& census, const CompiledDevices* devices, Vocabulary& vocabulary);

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

}  // namespace nodesmith::solver
