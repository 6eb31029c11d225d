#pragma once

#include <map>
#include <string>

#include "simulation/scenario.hpp"
#include "simulation/staging.hpp"

namespace nodesmith::simulation {

// Throws InputError unless the scenario can be played on the problem, whose workloads these are.
void check(const Scenario& scenario, const Problem& problem,
           const std::map<std::string, Scalable>& workloads);

}  // namespace nodesmith::simulation
