#include "controller/state/availability.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

// A Deployment's default maxUnavailable is 25%.
constexpr int kReplicasForEachEviction = 4;

}  // namespace

Availability::Availability(Context& context, const Successors& successors)
    : context_(context), successors_(successors) {
  for (const auto& group : context.cache.pods_by_spec()) {
    const PodRecord& pod = *group.begin()->second;
    if (is_service(pod, context)) workloads_[*context.shapes.of(pod)->workload].groups.push_back(&group);
  }
}

bool Availability::counts_as_ready(const PodRecord& pod) const {
  const NodePtr node =
      is_ready(pod) && !successors_.expects(pod) ? context_.cache.nodes.find(pod.node) : nullptr;
  if (!node) return false;
  const Host host = host_of(context_.cache, node);
  if (!is_alive(host)) return false;
  // Otherwise it is about to be evicted, whatever becomes of the others.
  return !host.is_going() || !voluntary_reason(host, context_).empty();
}

Availability::ReplicaCounts& Availability::replicas_of(const PodRecord& pod) {
  const Workload workload = *context_.shapes.of(pod)->workload;
  WorkloadPods& entry = workloads_[workload];
  if (entry.counted) return *entry.counted;
  const Time now = context_.now();
  ReplicaCounts& replicas =
      entry.counted.emplace(ReplicaCounts{.all = successors_.is_short(workload) ? 1 : 0});
  for (const Successors::Absence& absence : successors_.absences()) {
    if (absence.has_successor || absence.workload != workload) continue;
    ++replicas.all;
    ++replicas.starting;
  }
  for (const auto* group : entry.groups) {
    for (const auto& [key, other] : *group) {
      // A StatefulSet's pod that someone else has deleted comes back too.
      const bool has_left = other->meta.deleted && !is_stateful(*other);
      if (has_left || other->is_finished() || successors_.expects(*other)) continue;
      ++replicas.all;
      if (counts_as_ready(*other)) {
        ++replicas.ready;
        replicas.ending += successors_.ends_with_its_node(*other) ? 1 : 0;
      }
      replicas.starting +=
          is_starting(*other, now) || (other->meta.deleted && !outlasts_drain(*other, now)) ? 1 : 0;
    }
  }
  return replicas;
}

std::string Availability::lasting_blocker(const PodRecord& pod) {
  if (!is_service(pod, context_) || !is_ready(pod)) return "";
  const ReplicaCounts& replicas = replicas_of(pod);
  return replicas.ready + replicas.starting < replicas.all && replicas.starting == 0 ? blocker(pod) : "";
}

std::string Availability::blocker(const PodRecord& pod) {
  // One that is starting may be Ready by the time that the eviction arrives.
  if (!is_service(pod, context_) || (!is_ready(pod) && !is_starting(pod, context_.now()))) return "";
  const ReplicaCounts& replicas = replicas_of(pod);
  const auto waits = [&](std::string_view why) {
    return concat("pod ", pod.meta.key(), why, title_of(*context_.shapes.of(pod)->workload));
  };
  const int others_ready = replicas.ready - (counts_as_ready(pod) ? 1 : 0);
  if (replicas.all > 1 && others_ready <= replicas.ending)
    return waits(" waits for another Ready replica of ");
  if (!is_ready(pod)) return "";
  // A StatefulSet may need a quorum, and by default makes no pod while one before it is not Ready.
  const int others_starting = replicas.starting - (successors_.expects(pod) ? 1 : 0);
  const bool is_too_soon = is_stateful(pod)
                               ? others_ready < replicas.all - 1
                               : others_starting >= std::max(1, replicas.all / kReplicasForEachEviction);
  return is_too_soon && context_.cache.pdbs_of(pod).empty()
             ? waits(" waits for the replicas that are not Ready of ")
             : "";
}

void Availability::note_eviction(const PodRecord& pod) {
  if (!is_service(pod, context_) || !counts_as_ready(pod)) return;
  ReplicaCounts& replicas = replicas_of(pod);
  --replicas.ready;
  ++replicas.starting;
}

}  // namespace nodesmith::controller
