#include "model/gangs.hpp"

#include <algorithm>
#include <set>

#include "verifier/audit.hpp"

namespace nodesmith::verifier {

void check_gangs(Audit& audit) {
  const Problem& problem = audit.problem;
  for (const std::vector<PodIndex>& gang : gangs_of(problem)) {
    std::size_t pending = 0;
    std::size_t placed = 0;
    std::set<std::string> zones;
    std::set<const PodShape*> shapes;
    for (const PodIndex pod : gang) {
      shapes.insert(&problem.shape_of(pod));
      if (!problem.pods[pod].is_pending()) continue;
      ++pending;
      if (audit.host_of[pod] == kNone) continue;
      ++placed;
      zones.insert(audit.hosts[audit.host_of[pod]].labels.get(label::kZone));
    }
    const PodShape& shape = problem.shape_of(gang.front());
    const std::string name = concat(shape.gang, " in namespace ", shape.namespace_name);
    if (placed > 0 && placed < pending)
      audit.report(name, " gets nodes for ", placed, " of its ", pending,
                   " pending pods, and needs all or none");
    // One that has started may have no choice.
    if (pending == gang.size() && zones.size() > 1 &&
        !may_span_zones(std::vector(shapes.begin(), shapes.end())))
      audit.report(name, " is in more than one zone");
  }
}

}  // namespace nodesmith::verifier
