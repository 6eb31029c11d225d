#pragma once

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"

// The nodes that are there whatever the plan: their sites, and what pods may still use of them.
namespace nodesmith::solver {

// Gives each of the problem's nodes a site and an ExistingNode, at its own index.
void add_existing_sites(Compiled& compiled);

// Works out what is available on those nodes. The sites have their daemons.
void add_available(Compiled& compiled, const Census& census);

// Adds the missing replicas of static pools, and takes their quotas. The sites have their offerings.
void add_static_nodes(Compiled& compiled);

}  // namespace nodesmith::solver
