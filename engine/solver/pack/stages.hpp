#pragma once

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/search/partial_solution.hpp"

namespace nodesmith::solver {

// Finds nodes for the draft's lots, improves them for as long as that pays, and replays the result. Pods for
// which no room or quota is left stay waiting.
[[nodiscard]] Cluster pack_draft(Draft draft, Random& random, const Deadline& deadline);

// Looks for a cheaper plan until the time is over or the price meets `bound`.
void refine(Cluster& best, double bound, Random& random, const Deadline& deadline);

}  // namespace nodesmith::solver
