#pragma once

#include <span>
#include <string>

#include "model/options.hpp"
#include "model/problem.hpp"
#include "simulation/history.hpp"
#include "simulation/scenario.hpp"

namespace nodesmith::simulation {

// Runs the controller on the problem's cluster while the scenario happens to it. `pool_manifests` has the
// JSON of each pool. Throws InputError for a scenario that cannot be played.
[[nodiscard]] History run_scenario(const Problem& problem, std::span<const std::string> pool_manifests,
                                   const Scenario& scenario, const SolveOptions& options,
                                   SimulationControl& control);

}  // namespace nodesmith::simulation
