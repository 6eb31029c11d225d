#include "controller/common/pods.hpp"

#include <algorithm>

namespace nodesmith::controller {

using namespace std::chrono_literals;

bool is_provisionable(const PodRecord& pod) {
  return is_waiting(pod) && pod.unschedulable && !pod.preempting;
}

bool is_reschedulable(const PodRecord& pod) {
  // A StatefulSet makes the next pod only when this one is gone, so there is none yet to plan for.
  return !pod.node.empty() && !pod.is_daemon() && !pod.eviction.mirror && !pod.is_finished() &&
         (!pod.meta.deleted || pod.spec->owner_kind == "StatefulSet");
}

bool is_movable(const PodRecord& pod, const Context& context) {
  if (!is_reschedulable(pod)) return false;
  if (pod.meta.deleted) return true;
  if (context.now() < pod.eviction.protected_until) return false;
  int budgets = 0;
  for (const auto& record : context.cache.pod_budgets.all()) {
    const PodBudget& budget = record->budget;
    if (!budget.selects(pod.meta.namespace_name, pod.spec->pod.shape.labels)) continue;
    const bool never = (budget.max_unavailable && budget.max_unavailable->number == 0) ||
                       budget.min_available == CountOrPercent{100, true};
    if (never || ++budgets > 1) return false;
  }
  return true;
}

bool outlasts_drain(const PodRecord& pod, Time now) {
  return pod.is_finished() || pod.eviction.mirror || (pod.meta.deleted && now > *pod.meta.deleted + 1min) ||
         tolerates(pod.spec->pod.shape.tolerations, no_schedule(taint_key::kDisrupted));
}

bool needs_device_plugin(const Resources& requests) {
  return std::ranges::any_of(
      requests, [](const auto& request) { return request.first.find('/') != std::string::npos; });
}

bool is_bindable(const PodRecord& pod, Context& context) {
  if (context.settings.placement != PodPlacement::kBind || !pod.spec->default_scheduler) return false;
  const auto resolved = context.shapes.of(pod);
  return resolved->volumes_are_bound && resolved->shape.obstacle.empty() &&
         !needs_device_plugin(resolved->shape.requests);
}

}  // namespace nodesmith::controller
