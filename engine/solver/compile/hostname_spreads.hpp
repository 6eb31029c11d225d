#pragma once

#include <span>

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// Gives the classes that no node can be launched for their `host_spreads`. `launchable` is, by class, the
// launch sites with a type that could run one of its pods.
void add_host_spreads(Compiled& compiled, std::span<const SiteSet> launchable);

}  // namespace nodesmith::solver
