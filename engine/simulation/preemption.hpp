#pragma once

#include <vector>

#include "model/problem.hpp"

namespace nodesmith::simulation {

struct Preemption {
  PodIndex pod = kNone;
  NodeIndex node = kNone;
  std::vector<PodIndex> victims;
};

// For each of the pending `pods`, which have one priority and fit nowhere: the node on which it would fit if
// the fewest pods of lower priority went. As in kube-scheduler, no annotation or budget protects a victim.
[[nodiscard]] std::vector<Preemption> find_preemptions(const Problem& problem,
                                                       const std::vector<PodIndex>& pods);

}  // namespace nodesmith::simulation
