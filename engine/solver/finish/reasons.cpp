#include "solver/finish/reasons.hpp"

#include <optional>
#include <utility>

#include "solver/explain/miss_writer.hpp"

namespace nodesmith::solver {

std::vector<UnschedulablePods> unschedulable_pods(const PlacementState& state) {
  const Compiled& compiled = state.compiled();
  std::vector<UnschedulablePods> groups;
  Numbering reasons;
  std::optional<MissWriter> writer;
  for (ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    if (state.waiting(at) == 0) continue;
    if (!writer) writer.emplace(state);
    const PodShape* usual = compiled.profile_of(at).shape;
    const PodShape* written_for = nullptr;
    Index group = kNone;
    for (const PodIndex pod : compiled.pods_of(at).last(state.waiting(at))) {
      // Only the names of their claims can tell the reasons of one class apart.
      const PodShape* shape =
          usual->volumes.empty() && usual->claims.empty() ? usual : &compiled.problem->shape_of(pod);
      if (std::exchange(written_for, shape) != shape) {
        std::string reason = writer->reason(at, *shape);
        group = reasons.number(hash_of(reason), [&](Index known) { return groups[known].reason == reason; });
        slot_at(groups, group).reason = std::move(reason);
      }
      groups[group].pods.push_back(pod);
    }
  }
  return groups;
}

}  // namespace nodesmith::solver
