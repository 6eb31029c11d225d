#pragma once

#include <vector>

#include "solver/compile/catalog_index.hpp"
#include "solver/compile/compiled.hpp"
#include "solver/compile/node_choices.hpp"

// Lists the *launch sites*: each combination of the labels in the vocabulary that a pool can give a new node.
namespace nodesmith::solver {

// What can be bought at each site, before daemons and limits.
struct Listings {
  std::vector<std::vector<PricedType>> of_site;  // Cheapest first, each type once.
  SortedMap<int> reservations;                   // How many nodes each id has left.
};

// Adds a site for each labelling that a pool, static or not, can launch. The pods' `constraints` are for
// pools that leave too many labels open to list every combination.
[[nodiscard]] Listings add_launch_sites(Compiled& compiled, const NodeConstraintSets& constraints,
                                        CatalogMemo& memo);

}  // namespace nodesmith::solver
