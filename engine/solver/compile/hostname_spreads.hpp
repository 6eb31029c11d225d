#pragma once

#include <span>

#include "solver/compile/compiled.hpp"

// A spread over the hostname normally has a minimum of 0, since an empty node could be launched. Where none
// can, the minimum is that of the emptiest existing node, and so must be tracked as pods are placed.
namespace nodesmith::solver {

// Gives the classes that no node can be launched for their `host_spreads`. `launchable` is, by class, the
// launch sites with a type that could run one of its pods.
void add_host_spreads(Compiled& compiled, std::span<const SiteSet> launchable);

}  // namespace nodesmith::solver
