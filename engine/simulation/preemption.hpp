#pragma once

#include <vector>

#include "model/problem.hpp"

namespace nodesmith::simulation {

struct Preemption {
  Index pod = kNone;
  Index node = kNone;
  std::vector<Index> victims;
};

// For each of the pending `pods`, which have one priority and fit nowhere: the node on which it would fit if
// the fewest pods of lower priority went. As in kube-scheduler, no annotation or budget protects a victim.
[[nodiscard]] std::vector<Preemption> find_preemptions(const Problem& problem,
                                                       const std::vector<Index>& pods);

}  // namespace nodesmith::simulation
