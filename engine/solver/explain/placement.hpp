#pragma once

#include <string>
#include <vector>

#include "solver/explain.hpp"
#include "solver/explain/restore.hpp"

namespace nodesmith::solver {

// Why a placed pod got its node. `node` is null on an existing one; `pools` say what could hold the pod
// alone.
[[nodiscard]] std::string describe_placement(const RestoredPlan& plan, PodIndex pod, const NewNode* node,
                                             const std::vector<PoolExplanation>& pools);

}  // namespace nodesmith::solver
