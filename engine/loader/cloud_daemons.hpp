#pragma once

#include "document/notices.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// Keeps room on new nodes for the pods that their cloud puts there. An input with DaemonSets is taken to have
// them all, and then gets only a static pod that it does not show.
void add_cloud_daemons(Problem& problem, Notices& notices);

}  // namespace nodesmith
