#pragma once

#include <string_view>

#include "solver/compile/compiled.hpp"
#include "solver/compile/launch_sites.hpp"

// What can be bought at each launch site, what is available on it beside the daemons, and which quotas it
// takes.
namespace nodesmith::solver {

// The allocatable less the headroom.
[[nodiscard]] Amount usable(const Resources& allocatable, std::string_view resource, double headroom_percent);

// The summed requests of these daemons.
[[nodiscard]] Resources requests_of_daemons(const Problem& problem, const std::vector<Index>& daemons);

// Gives each site of a pool its offering list, rank and quotas. The sites have their daemons.
void add_offerings(Compiled& compiled, const Listings& listings, CatalogMemo& memo);

}  // namespace nodesmith::solver
