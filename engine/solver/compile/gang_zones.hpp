#pragma once

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// Keeps the pods of each gang out of the zones where one of the others can get no node, since the first pod
// that is placed settles the zone for all.
void narrow_gangs_to_common_zones(Compiled& compiled);

}  // namespace nodesmith::solver
