#include "cluster/ties.hpp"

#include <algorithm>

namespace nodesmith {
namespace {

auto selecting(const PodShape& shape) {
  return [&shape](const auto& rule) { return rule.selector.selects(shape.namespace_name, shape.labels); };
}

// For or against.
bool has_affinity_to(const PodShape& shape, const PodShape& other) {
  const auto selects = selecting(other);
  const auto term = &Weighted<AffinityTerm>::term;
  return std::ranges::any_of(shape.affinity, selects) || std::ranges::any_of(shape.anti_affinity, selects) ||
         std::ranges::any_of(shape.preferred_affinity, selects, term) ||
         std::ranges::any_of(shape.preferred_anti_affinity, selects, term);
}

}  // namespace

bool are_tied(const ResolvedPod& waiting, const ResolvedPod& running, const PodSpec& running_spec) {
  // Replicas may differ in their claims, so any that has one may share it.
  const bool may_share_a_claim =
      !waiting.shape.volumes.empty() && (!running_spec.pod.volumes.empty() || !running.shape.volumes.empty());
  return may_share_a_claim || (running.workload && running.workload == waiting.workload) ||
         std::ranges::any_of(waiting.shape.spreads, selecting(running.shape)) ||
         has_affinity_to(waiting.shape, running.shape) || has_affinity_to(running.shape, waiting.shape);
}

}  // namespace nodesmith
