#pragma once

#include <vector>

#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith::disruption {

// How far apart the replicas of each workload are. Jobs and gangs are exempt. The problem must outlive it,
// and have no pending pod.
class ReplicaSpread {
 public:
  explicit ReplicaSpread(const Problem& problem);

  // By workload: half of its replicas, rounded up, or more where a node or a zone holds more today.
  [[nodiscard]] const std::vector<Concentration>& accepted() const { return accepted_; }

  // The pods that the plan moves to a node or a zone which then holds more than that.
  [[nodiscard]] std::vector<PodIndex> too_close(const Plan& plan) const;

 private:
  const Problem& problem_;
  std::vector<std::vector<PodIndex>> pods_;  // By workload.
  std::vector<Concentration> accepted_;
};

}  // namespace nodesmith::disruption
