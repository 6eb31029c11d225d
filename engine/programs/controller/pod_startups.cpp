#include "programs/controller/pod_startups.hpp"

namespace nodesmith::program {

PodStartups::PodStartups(const Cache& cache, Clock& clock, Telemetry& telemetry) {
  for (const auto& pod : cache.pods.all()) {
    if (pod->phase == PodPhase::kPending) unstarted_.insert(pod->meta.uid);
  }
  cache.pods.on_change([this, &clock, &telemetry](const PodRecord* before, const PodRecord* after) {
    if (after == nullptr || after->is_finished()) {
      unstarted_.erase((after != nullptr ? after : before)->meta.uid);
      return;
    }
    const double age = in_seconds(clock.now() - after->meta.created);
    if (before != nullptr && before->node.empty() && !after->node.empty())
      telemetry.observe("karpenter_pods_bound_duration_seconds", {}, age);
    if (after->phase == PodPhase::kPending) {
      unstarted_.insert(after->meta.uid);
    } else if (after->eviction.ready && unstarted_.erase(after->meta.uid) > 0) {
      telemetry.observe("karpenter_pods_startup_duration_seconds", {}, age);
    }
  });
}

}  // namespace nodesmith::program
