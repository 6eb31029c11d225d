#pragma once

#include <string>
#include <vector>

#include "solver/compile/catalog_index.hpp"
#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// What can be bought at each site, before daemons and limits.
struct Listings {
  std::vector<std::vector<Menu::Entry>> of_site;  // Cheapest first, each type once.
  SortedMap<int> reservations;                    // How many nodes each id has left.
};

// Adds a site for each labelling that a pool, static or not, can launch. `wishes` are the pods' node
// selections, for pools that leave too many labels open to list every combination.
[[nodiscard]] Listings add_launch_sites(Compiled& compiled, const std::vector<Requirements>& wishes,
                                        CatalogMemo& memo);

}  // namespace nodesmith::solver
