#pragma once

#include "document/notices.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// Gives instance types those labels of NVIDIA's feature discovery that some pod selects, as their nodes will
// have them. A key that a pool sets is left to it, and so are all if its running GPU nodes have none.
void add_feature_discovery_labels(Problem& problem, Notices& notices);

}  // namespace nodesmith
