#pragma once

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// Gives each of the problem's nodes a site and a StandingNode, at its own index.
void add_existing_sites(Compiled& compiled);

// Works out the room of those nodes, and adds the missing replicas of static pools. Sites have their menus.
void add_standing_room(Compiled& compiled, const Census& census);

}  // namespace nodesmith::solver
