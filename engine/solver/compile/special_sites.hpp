#pragma once

#include "solver/compile/compiled.hpp"

// Burstable, bare-metal and other special types (model/special_types.hpp) are bought only for pods that need
// them. Other pods may fill such a node.
namespace nodesmith::solver {

// Adds to the class's `unneeded` sites those whose specialties it does not name, if a plainer paid type of
// the same pool could take it alone in the same domains of its hard rules. The class has its sites. `need` is
// what one pod takes of a node.
void find_unneeded_sites(Compiled& compiled, ClassIndex pod_class, AmountSpan need);

// Takes from every class the sites at which none of them may have a node bought.
void close_unneeded_sites(Compiled& compiled);

}  // namespace nodesmith::solver
