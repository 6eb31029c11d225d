#pragma once

#include <vector>

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"
#include "solver/compile/relations.hpp"

// The last step of compiling pods: a *pod class* is the pending pods with one profile and one size.
namespace nodesmith::solver {

// Chooses the resources and adds up the demand. Returns, for each pending entry, its request of each
// resource.
[[nodiscard]] std::vector<Amount> add_resources(Compiled& compiled, const Census& census,
                                                const Relations& relations);

// Sorts the pending pods into classes, and finds where each class can go.
void add_classes(Compiled& compiled, const Census& census, const std::vector<Index>& profile_of,
                 const std::vector<Amount>& requests);

}  // namespace nodesmith::solver
