#pragma once

#include <vector>

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"
#include "solver/compile/node_choices.hpp"
#include "solver/compile/relations.hpp"

namespace nodesmith::solver {

// Adds the profiles and their tallies, with the pods that run already and the daemons counted in. Returns the
// profile of each pending entry of the census.
[[nodiscard]] std::vector<Index> add_profiles(Compiled& compiled, const Census& census,
                                              const Relations& relations, const NodeWishes& wishes,
                                              const SiteMatcher& matcher);

}  // namespace nodesmith::solver
