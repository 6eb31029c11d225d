#pragma once

#include <cstdint>
#include <vector>

#include "model/problem.hpp"

namespace nodesmith::simulation {

// The node of each pod of the problem, after the model of kube-scheduler has tried the `waiting` ones in
// their order. As under a gang scheduler, the waiting pods of a gang get nodes all together or not at all.
[[nodiscard]] std::vector<NodeIndex> schedule_with_gangs(Problem problem, std::vector<PodIndex> waiting,
                                                         std::uint64_t seed);

}  // namespace nodesmith::simulation
