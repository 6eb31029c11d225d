#pragma once

#include <span>

#include "solver/lp/lp_relaxation.hpp"

namespace nodesmith::solver {

// What every valid plan for these pods must hold, whatever it makes of preferences, weights and limits: the
// pods, with the least that an even spread sends to each domain, and the nodes that their caps call for.
// `placed` is by class.
[[nodiscard]] LpRelaxation relaxation_of(const Compiled& compiled, std::span<const int> placed);

}  // namespace nodesmith::solver
