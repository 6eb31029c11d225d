#pragma once

#include <vector>

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"
#include "solver/compile/node_choices.hpp"
#include "solver/compile/relations.hpp"

// Binds the relations to sites. Each group of pods and topology key becomes a TopologyCounter, each Relation
// a Rule on such a counter, and pods with the same node constraints, rules and counters share a Profile.
namespace nodesmith::solver {

// Adds the profiles and their counters, with the pods that run already and the daemons counted in. Returns
// the profile of each pending entry of the census.
[[nodiscard]] std::vector<Index> add_profiles(Compiled& compiled, const Census& census,
                                              const Relations& relations,
                                              const NodeConstraintSets& constraints,
                                              const SiteMatcher& matcher);

}  // namespace nodesmith::solver
