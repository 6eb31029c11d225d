#include "controller/lifecycle/node_termination.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "controller/common/pods.hpp"
#include "model/text.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kName = "node.termination";
constexpr Duration kProviderPause = 5s;
// For pods that were bound just before the taint to show up.
constexpr Duration kShortestDrain = 5s;
constexpr Duration kLongestWaitForPlace = 5min;

// Daemons outlast the pods that they serve, and critical pods outlast the rest.
int wave_of(const PodRecord& pod) {
  const std::string& priority_class = pod.spec->pod.priority_class;
  const bool critical =
      priority_class == "system-cluster-critical" || priority_class == "system-node-critical";
  return (critical ? 2 : 0) + (pod.is_daemon() ? 1 : 0);
}

}  // namespace

NodeTermination::NodeTermination(Context& context, Evictor& evictor, const Bookings& bookings)
    : context_(context),
      evictor_(evictor),
      bookings_(bookings),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {
  context.cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (after == nullptr) {
      context_.clock.after({}, [this, name = before->meta.name] { progress_.erase(name); });
    } else if (after->meta.deleted) {
      queue_.add(after->meta.name);
    }
  });
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (after == nullptr && progress_.contains(before->node)) queue_.add(before->node, 100ms);
  });
  for (const NodePtr& node : context.cache.nodes.all()) {
    if (node->meta.deleted) queue_.add(node->meta.name);
  }
}

void NodeTermination::reconcile(const std::string& name) {
  const NodePtr node = context_.cache.nodes.find(name);
  if (!node || !node->meta.deleted || !has_finalizer(node->meta) || !context_.cache.is_ours(*node) ||
      context_.stopping)
    return;
  const Host host = host_of(context_.cache, node);
  Progress& progress = progress_[name];
  if (host.claim && !context_.is_deleted(*host.claim)) {
    context_.delete_claim(*host.claim, kName, "", queue_.then(name));
    return;
  }
  if (progress.machine_is_gone) {
    release(*node);
    return;
  }
  const bool terminating =
      host.claim && host.claim->status.conditions.is_true(condition::kInstanceTerminating);
  if (!terminating && !node->conditions.is_true(condition::kReady) && ask_if_machine_is_gone(host, progress))
    return;

  NodeRecord closed = *node;
  add_taint(closed, no_schedule(taint_key::kDisrupted));
  closed.meta.labels["node.kubernetes.io/exclude-from-external-load-balancers"] = "karpenter";
  if (closed != *node) {
    context_.telemetry.log(LogLevel::kInfo, kName, "tainted node",
                           {field("Node", node->meta),
                            {"taint.Key", std::string(taint_key::kDisrupted)},
                            {"taint.Value", ""},
                            {"taint.Effect", "NoSchedule"}});
    context_.cluster.update(*node, closed,
                            context_.logged(kName, "tainting node " + name, queue_.then(name)));
    return;
  }

  queue_.add(name, 1s);
  const std::optional<Time> deadline =
      host.claim ? parse_time(host.claim->meta.annotations.get(annotation::kTerminationDeadline))
                 : std::nullopt;
  if (!progress.drain_began) progress.drain_began = context_.now();
  if (!terminating) {
    if (!drain(host, deadline) || context_.now() < *progress.drain_began + kShortestDrain) {
      note(host, condition::kDrained, Truth::kUnknown, "Draining");
      return;
    }
    if (note(host, condition::kDrained, Truth::kTrue)) return;
    if (volumes_are_detached(*node)) {
      if (note(host, condition::kVolumesDetached, Truth::kTrue)) return;
    } else if (!deadline || context_.now() < *deadline) {
      note(host, condition::kVolumesDetached, Truth::kUnknown, "AwaitingVolumeDetachment");
      return;
    } else if (note(host, condition::kVolumesDetached, Truth::kFalse, "TerminationGracePeriodElapsed")) {
      return;
    }
  }
  if (!host.claim) {
    release(*node);
  } else if (!note(host, condition::kInstanceTerminating, Truth::kTrue)) {
    terminate_machine(host, progress);
  }
}

bool NodeTermination::note(const Host& host, std::string_view type, Truth status, std::string_view reason) {
  if (!host.claim) return false;
  ClaimStatus after = host.claim->status;
  after.conditions.set(condition_of(host.claim->meta, context_.now(), type, status, reason));
  if (after == host.claim->status) return false;
  context_.cluster.update_status(
      *host.claim, after,
      context_.logged(kName, "updating nodeclaim " + host.id(), queue_.then(host.node->meta.name)));
  return true;
}

bool NodeTermination::ask_if_machine_is_gone(const Host& host, Progress& progress) {
  if (context_.now() < progress.next_call) return false;
  progress.next_call = context_.now() + kProviderPause;
  const std::string& name = host.node->meta.name;
  context_.provider.exists(host.claim ? machine_ref(*host.claim) : MachineRef{host.node->provider_id},
                           [this, name, next = queue_.then(name)](const ProviderResult<bool>& result) {
                             const bool* exists = std::get_if<bool>(&result);
                             if (exists != nullptr && !*exists && progress_.contains(name))
                               progress_[name].machine_is_gone = true;
                             next(std::nullopt);
                           });
  return true;
}

void NodeTermination::terminate_machine(const Host& host, Progress& progress) {
  if (context_.now() < progress.next_call) return;
  progress.next_call = context_.now() + kProviderPause;
  const std::string& name = host.node->meta.name;
  context_.provider.terminate(
      machine_ref(*host.claim), [this, name, next = queue_.then(name)](const auto& result) {
        const auto* error = std::get_if<ProviderError>(&result);
        if (error != nullptr && error->cause != ProviderError::Cause::kNotFound) {
          context_.telemetry.log(LogLevel::kError, kName, "failed terminating instance",
                                 {{"Node", Named{name}}, {"error", error->message}});
        } else if (error != nullptr && progress_.contains(name)) {
          progress_[name].machine_is_gone = true;
        }
        next(std::nullopt);
      });
}

bool NodeTermination::has_started_place(const PodRecord& pod) const {
  bool has_slot = false;
  for (const auto& [id, booking] : bookings_.by_host) {
    if (std::ranges::count(booking.slots, pod.spec, &Slot::spec) == 0) continue;
    if (const Host host = context_.host(id); !host.node || host.is_starting()) return false;
    has_slot = true;
  }
  return has_slot;
}

bool NodeTermination::drain(const Host& host, std::optional<Time> deadline) {
  const Time now = context_.now();
  const std::string& name = host.node->meta.name;
  std::vector<PodPtr> pods = context_.cache.pods_on(name);
  std::erase_if(pods, [now](const PodPtr& pod) { return outlasts_drain(*pod, now); });
  if (pods.empty()) return true;
  if (deadline)
    context_.events.tell(host, "TerminationGracePeriodExpiring",
                         "All pods will be deleted by " + format_time(*deadline));

  const Condition* why =
      host.claim ? host.claim->status.conditions.find(condition::kDisruptionReason) : nullptr;
  // A disruption has emptied the node, so a pod that is still here slipped in unseen. There is no hurry.
  const bool is_patient = why != nullptr && !context_.settings.imitates_karpenter && !deadline &&
                          now < *progress_[name].drain_began + kLongestWaitForPlace;
  const int wave = wave_of(*std::ranges::min(pods, {}, [](const PodPtr& pod) { return wave_of(*pod); }));
  for (const PodPtr& pod : pods) {
    const bool too_late =
        deadline && (pod->meta.deleted ? *pod->meta.deleted > *deadline + 2s && now < *pod->meta.deleted - 2s
                                       : now > *deadline - std::chrono::seconds(pod->spec->grace_seconds));
    if (too_late) {
      delete_past_guards(*pod, *deadline, name);
    } else if (now < pod->eviction.protected_until && !pod->meta.deleted) {
      context_.events.warn(
          Kind::kNode, host.node->meta, "FailedDraining",
          concat("Waiting for ", pod->meta.key(), ", which has the annotation ", kDoNotDisrupt));
    } else if (wave_of(*pod) == wave && (!is_patient || pod->is_daemon() || has_started_place(*pod))) {
      evictor_.evict(*pod, why != nullptr ? why->reason : "Forceful Termination");
    }
  }
  return false;
}

void NodeTermination::delete_past_guards(const PodRecord& pod, Time deadline, const std::string& node_name) {
  const std::int64_t seconds =
      std::max<std::int64_t>(1, std::chrono::floor<std::chrono::seconds>(deadline - context_.now()).count());
  context_.events.tell(Kind::kPod, pod.meta, "Disrupted",
                       concat("Deleting the pod with ", seconds, " s of grace, since its node ends at ",
                              format_time(deadline)));
  context_.cluster.remove(
      ObjectRef::to(Kind::kPod, pod.meta), seconds,
      context_.logged(kName, "deleting pod " + pod.meta.key(), queue_.then(node_name, 1s)));
}

bool NodeTermination::volumes_are_detached(const NodeRecord& node) {
  std::set<std::string> still_mounted;  // By pods that are not drained.
  for (const PodPtr& pod : context_.cache.pods_on(node.meta.name)) {
    if (pod->is_finished()) continue;
    for (const Volume& volume : context_.shapes.of(*pod)->shape.volumes) {
      const ClaimObject* claim =
          find_in(context_.cache.surroundings().claims, ObjectName{pod->meta.namespace_name, volume.claim});
      if (claim != nullptr) still_mounted.insert(claim->spec.volume);
    }
  }
  for (const auto& attachment : context_.cache.attachments.all()) {
    if (attachment->node != node.meta.name || attachment->volume.empty() ||
        still_mounted.contains(attachment->volume))
      continue;
    context_.events.tell(Kind::kNode, node.meta, "AwaitingVolumeDetachment",
                         "Waiting for VolumeAttachment " + attachment->meta.name);
    return false;
  }
  return true;
}

void NodeTermination::release(const NodeRecord& node) {
  Meta meta = node.meta;
  std::erase(meta.finalizers, kTerminationFinalizer);
  const auto report =
      [this, meta, next = queue_.then(meta.name, kProviderPause)](const std::optional<WriteError>& error) {
        next(error);
        if (error) return;
        const std::string pool = meta.labels.get(label::kNodePool);
        context_.telemetry.log(LogLevel::kInfo, kName, "deleted node", {field("Node", meta)});
        context_.telemetry.count("karpenter_nodes_terminated_total",
                                 {{"nodepool", pool}, {"zone", meta.labels.get(label::kZone)}});
        context_.telemetry.observe("karpenter_nodes_termination_duration_seconds", {{"nodepool", pool}},
                                   in_seconds(context_.now() - *meta.deleted));
      };
  context_.cluster.update_meta(Kind::kNode, node.meta, meta,
                               context_.logged(kName, "releasing node " + meta.name, report));
}

}  // namespace nodesmith::controller
