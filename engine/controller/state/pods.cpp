#include "controller/state/pods.hpp"

#include <algorithm>

#include "controller/state/surge_rules.hpp"

namespace nodesmith::controller {

using namespace std::chrono_literals;

bool is_provisionable(const PodRecord& pod) {
  return is_waiting(pod) && pod.unschedulable && pod.nominated_node.empty();
}

bool is_reschedulable(const PodRecord& pod) {
  // A StatefulSet makes the next pod only when this one is gone, so there is none yet to plan for.
  return !pod.node.empty() && !pod.is_daemon() && !pod.eviction.mirror && !pod.is_finished() &&
         (!pod.is_leaving() || is_stateful(pod));
}

bool is_movable(const PodRecord& pod, Context& context) {
  if (!is_reschedulable(pod)) return false;
  if (pod.meta.deleted) return true;
  if (context.now() < pod.eviction.protected_until) return false;
  // The eviction API refuses a pod that has two.
  const std::vector<const PdbRecord*> pdbs = context.cache.pdbs_of(pod);
  return pdbs.empty() ||
         (pdbs.size() == 1 && (!pdbs.front()->budget.never_allows_eviction() || surges(pod, context)));
}

bool tolerates_our_taints(const PodRecord& pod) {
  const std::vector<Toleration>& tolerations = pod.spec->pod.shape.tolerations;
  return tolerates(tolerations, no_schedule(taint_key::kDisrupted)) ||
         tolerates(tolerations, no_schedule(taint_key::kHold));
}

bool is_ready(const PodRecord& pod) {
  return pod.eviction.ready && !pod.node.empty() && !pod.is_leaving() && !pod.is_finished();
}

bool is_starting(const PodRecord& pod, Time now) {
  return !is_ready(pod) && !pod.is_leaving() && !pod.is_finished() && now < pod.meta.created + kTimeToStart;
}

bool is_service(const PodRecord& pod, Context& context) {
  if (pod.spec->owner_kind.empty() || pod.is_daemon() || pod.eviction.mirror) return false;
  const auto resolved = context.shapes.of(pod);
  return resolved->workload && !resolved->shape.runs_to_completion;
}

bool outlasts_drain(const PodRecord& pod, Time now) {
  return pod.is_finished() || pod.eviction.mirror || (pod.meta.deleted && now > *pod.meta.deleted + 1min) ||
         (pod.is_daemon() && tolerates(pod.spec->pod.shape.tolerations, no_schedule(taint_key::kDisrupted)));
}

std::int32_t lowest_priority(Context& context) { return context.shapes.replicas().lowest_priority(); }

bool may_preempt(const PodShape& shape, std::int32_t lowest) {
  return shape.may_preempt && shape.priority > lowest;
}

Resources free_on(const NodeRecord& node, Context& context) {
  Resources free = node.allocatable;
  add_to(free, context.shapes.requested_on(node.meta.name), -1);
  return free;
}

bool fits_in(const Resources& free, const Resources& requests) {
  return std::ranges::all_of(requests,
                             [&](const auto& request) { return request.second <= free.get(request.first); });
}

bool fits_on(const PodRecord& pod, const NodeRecord& node, Context& context) {
  const auto resolved = context.shapes.of(pod);
  return fits_in(free_on(node, context), resolved->shape.requests) &&
         resolved->shape.accepts(node.meta.labels, node.meta.name);
}

bool needs_device_plugin(const Resources& requests) {
  return std::ranges::any_of(
      requests, [](const auto& request) { return request.first.find('/') != std::string::npos; });
}

bool is_bindable(const PodRecord& pod, Context& context) {
  if (context.settings.placement != PodPlacement::kBind || !pod.spec->default_scheduler) return false;
  const auto resolved = context.shapes.of(pod);
  return resolved->volumes_are_bound && resolved->shape.unschedulable_reason.empty() &&
         !resolved->shape.in_scheduling_group && resolved->shape.gang.empty() &&
         !resolved->shape.uses_devices() && !tolerates_our_taints(pod) &&
         !needs_device_plugin(resolved->shape.requests);
}

}  // namespace nodesmith::controller
