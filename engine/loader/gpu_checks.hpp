#pragma once

#include "document/notices.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// Warns of each workload with a pending pod that asks for a GPU, says nothing of which, and could be bought
// several. It gets the cheapest, which may not hold its model.
void check_gpu_models(const Problem& problem, Notices& notices);

}  // namespace nodesmith
