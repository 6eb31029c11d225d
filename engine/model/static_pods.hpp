#pragma once

#include "model/problem.hpp"

namespace nodesmith {

// A static pod that every started node of a pool runs comes with the pool's image, so new nodes will run it
// too. Adds a daemon for each such pod, and marks its mirror pods as that daemon's.
void add_static_pod_daemons(Problem& problem);

}  // namespace nodesmith
