#include "solver/finish/reasons.hpp"

namespace nodesmith::solver {

std::vector<UnschedulablePods> unschedulable_pods(const Cluster& cluster) {
  const Compiled& compiled = cluster.compiled();
  std::vector<UnschedulablePods> groups;
  Interner<std::string> reasons;
  for (Index at = 0; at < compiled.classes.size(); ++at) {
    if (cluster.waiting(at) == 0) continue;
    const std::string& obstacle = compiled.profile_of(at).shape->obstacle;
    const std::string reason = obstacle.empty() ? "no node can take it" : obstacle;
    UnschedulablePods& group = slot_at(groups, reasons.intern(reason));
    group.reason = reason;
    const auto pods = compiled.pods_of(at).last(cluster.waiting(at));
    group.pods.insert(group.pods.end(), pods.begin(), pods.end());
  }
  return groups;
}

}  // namespace nodesmith::solver
