#include "controller/lifecycle/node_termination.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kProviderPause = 5s;
// For pods that were bound just before the taint to show up.
constexpr Duration kShortestDrain = 5s;
// For a replacement that is starting. One for an expired node has had a head start.
constexpr Duration kLongestWaitForReplacement = 15min;
constexpr Duration kLongestWaitAfterExpiry = 5min;
// kube-scheduler's default bindTimeoutSeconds.
constexpr Duration kLongestVolumeBinding = 10min;
// News of a pool's deletion may come after that of its claims.
constexpr Duration kWaitForCause = 500ms;

// Daemons outlast the pods that they serve, and critical pods outlast the rest.
int wave_of(const PodRecord& pod) {
  const std::string& priority_class = pod.spec->pod.priority_class;
  const bool critical =
      priority_class == "system-cluster-critical" || priority_class == "system-node-critical";
  return (critical ? 2 : 0) + (pod.is_daemon() ? 1 : 0);
}

std::string eviction_reason(const Host& host, const Context& context) {
  std::string reason = voluntary_reason(host, context);
  for (const std::string_view key : {annotation::kDrainAtOnce, annotation::kTerminationReason}) {
    if (reason.empty() && host.node_claim) reason = host.node_claim->meta.annotations.get(key);
  }
  return reason.empty() ? "Forceful Termination" : reason;
}

}  // namespace

NodeTermination::NodeTermination(Dependencies& deps)
    : deps_(deps),
      context_(deps.context),
      queue_(context_.clock, [this](const std::string& name) { reconcile(name); }),
      ticks_(context_.clock, [this](const std::string&) { advance_drains(); }) {
  context_.cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (after == nullptr) {
      context_.clock.after({}, [this, name = before->meta.name] { progress_.erase(name); });
    } else if (after->meta.deleted) {
      queue_.add(after->meta.name);
    }
  });
  context_.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (after == nullptr && progress_.contains(before->node)) queue_.add(before->node, 100ms);
  });
  for (const NodePtr& node : context_.cache.nodes.all()) {
    if (node->meta.deleted) queue_.add(node->meta.name);
  }
}

void NodeTermination::reconcile(const std::string& name) {
  const NodePtr node = context_.cache.nodes.find(name);
  if (!node || !node->meta.deleted || !has_finalizer(node->meta) || !context_.cache.is_ours(*node) ||
      context_.stopping)
    return;
  const Host host = host_of(context_.cache, node);
  Termination& progress = progress_.try_emplace(name, Termination{context_.now()}).first->second;
  if (host.node_claim && !context_.is_deleted(*host.node_claim)) {
    context_.delete_node_claim(*host.node_claim, loop::kNodeTermination, "", queue_.then(name));
    return;
  }
  // kube-scheduler would go on sending pods that tolerate the taint to a machine that is shutting down. The
  // claim sees it off.
  const auto has_come_back = [](const PodPtr& pod) {
    return is_reschedulable(*pod) && tolerates_our_taints(*pod);
  };
  if (progress.machine_is_gone ||
      (progress.machine_is_ending && std::ranges::any_of(context_.cache.pods_on(name), has_come_back))) {
    release(*node);
    return;
  }
  const bool terminating =
      host.node_claim && host.node_claim->status.conditions.is_true(condition::kInstanceTerminating);
  if (!terminating && !node->conditions.is_true(condition::kReady) && ask_if_machine_is_gone(host, progress))
    return;

  NodeRecord tainted = *node;
  add_taint(tainted, no_schedule(taint_key::kDisrupted));
  exclude_from_load_balancers(tainted);
  if (tainted != *node) {
    context_.telemetry.info(loop::kNodeTermination, "tainted node",
                            {field("Node", node->meta),
                             {"taint.Key", std::string(taint_key::kDisrupted)},
                             {"taint.Value", ""},
                             {"taint.Effect", "NoSchedule"}});
    context_.cluster.update(
        *node, tainted, context_.logged(loop::kNodeTermination, "tainting node " + name, queue_.then(name)));
    return;
  }

  queue_.add(name, 1s);
  const std::optional<Time> deadline =
      host.node_claim ? parse_time(host.node_claim->meta.annotations.get(annotation::kTerminationDeadline))
                      : std::nullopt;
  if (!progress.drain_began) {
    progress.drain_began = context_.now();
    progress.first_pods = Drain::SourceNode::pods_now(host, context_.cache);
  }
  if (!terminating) {
    if (!drain(host, progress, deadline)) {
      note(host, condition::kDrained, Truth::kUnknown, "Draining");
      return;
    }
    if (!std::exchange(progress.is_drained, true))
      context_.telemetry.count("karpenter_nodes_drained_total",
                               {{"nodepool", node->meta.labels.get(label::kNodePool)}});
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
  if (!host.node_claim) {
    release(*node);
  } else if (!note(host, condition::kInstanceTerminating, Truth::kTrue)) {
    terminate_machine(host, progress);
  }
}

bool NodeTermination::note(const Host& host, std::string_view type, Truth status, std::string_view reason) {
  if (!host.node_claim) return false;
  NodeClaimStatus after = host.node_claim->status;
  after.conditions.set(condition_of(host.node_claim->meta, context_.now(), type, status, reason));
  if (after == host.node_claim->status) return false;
  context_.cluster.update_status(*host.node_claim, after,
                                 context_.logged(loop::kNodeTermination, "updating nodeclaim " + host.id(),
                                                 queue_.then(host.node->meta.name)));
  return true;
}

bool NodeTermination::ask_if_machine_is_gone(const Host& host, Termination& progress) {
  if (context_.now() < progress.next_call) return false;
  progress.next_call = context_.now() + kProviderPause;
  const std::string& name = host.node->meta.name;
  context_.provider.exists(
      host.node_claim ? machine_ref(*host.node_claim) : MachineRef{host.node->provider_id},
      [this, name, next = queue_.then(name)](const ProviderResult<bool>& result) {
        const bool* exists = std::get_if<bool>(&result);
        if (exists != nullptr && !*exists && progress_.contains(name)) progress_[name].machine_is_gone = true;
        next(std::nullopt);
      });
  return true;
}

void NodeTermination::terminate_machine(const Host& host, Termination& progress) {
  if (context_.now() < progress.next_call) return;
  progress.next_call = context_.now() + kProviderPause;
  const std::string& name = host.node->meta.name;
  context_.provider.terminate(
      machine_ref(*host.node_claim), [this, name, next = queue_.then(name)](const auto& result) {
        const auto* error = std::get_if<ProviderError>(&result);
        if (error != nullptr && error->cause != ProviderError::Cause::kNotFound) {
          context_.telemetry.error(loop::kNodeTermination, "failed terminating instance",
                                   {{"Node", Named{name}}, {"error", error->message}});
        } else if (progress_.contains(name)) {
          (error != nullptr ? progress_[name].machine_is_gone : progress_[name].machine_is_ending) = true;
        }
        next(std::nullopt);
      });
}

void NodeTermination::advance_drains() {
  if (context_.stopping) return drains_.clear();
  deps_.successors.check();
  const Time now = context_.now();
  std::map<std::string, std::vector<Drain::SourceNode>> by_pool;
  for (const auto& [name, progress] : progress_) {
    const NodePtr node = context_.cache.nodes.find(name);
    if (!node || !progress.drain_began || now < *progress.drain_began + kTaintSettling) continue;
    const Host host = host_of(context_.cache, node);
    Drain::SourceNode source{host, voluntary_reason(host, context_), progress.first_pods};
    const auto is_its = [&](const Successors::Absence& absence) { return absence.host == host.id(); };
    if (!source.reason.empty() && (!source.pods_left(context_.cache).empty() ||
                                   std::ranges::any_of(deps_.successors.absences(), is_its)))
      by_pool[host.node_claim->pool()].push_back(std::move(source));
  }
  for (const auto& [pool, sources] : by_pool) drains_.try_emplace(pool, deps_);
  for (auto& [pool, drain] : drains_) {
    const std::vector<Drain::SourceNode>& sources = by_pool[pool];
    drain.advance(sources, {});
    for (const Drain::SourceNode& source : sources) {
      const Duration patience =
          source.reason == "Expired" ? kLongestWaitAfterExpiry : kLongestWaitForReplacement;
      drain.evict_without_places(source,
                                 now >= *progress_.at(source.host.node->meta.name).drain_began + patience);
    }
  }
  const auto is_over = [&](const auto& entry) {
    return by_pool[entry.first].empty() && !entry.second.is_steering();
  };
  std::erase_if(drains_, is_over);
  if (!drains_.empty()) ticks_.add("", 1s);
}

bool NodeTermination::is_cause_unclear(const Host& host, const Termination& progress) {
  if (!host.node_claim || host.node_claim->meta.annotations.contains(annotation::kDrainAtOnce) ||
      !context_.settings.safeguards.waits_for_successors)
    return false;
  if (context_.now() >= progress.first_seen + kWaitForCause)
    return context_.cache.is_behind(Kind::kNodePool) || context_.cache.is_behind(Kind::kNodeClaim);
  queue_.add_at(host.node->meta.name, progress.first_seen + kWaitForCause);
  return true;
}

std::vector<PodPtr> NodeTermination::pods_to_drain(const Host& host, Termination& progress) const {
  const Time now = context_.now();
  const auto list = [&] {
    std::vector<PodPtr> pods = context_.cache.pods_on(host.node->meta.name);
    std::erase_if(pods, [&](const PodPtr& pod) {
      if (outlasts_drain(*pod, now)) return true;
      return !pod->is_daemon() && tolerates_our_taints(*pod) &&
             (!context_.settings.safeguards.evicts_tolerant_pods ||
              !progress.first_pods.contains(pod->meta.uid) || (progress.is_last_round && pod->meta.deleted));
    });
    return pods;
  };
  std::vector<PodPtr> pods = list();
  if (!pods.empty() || progress.is_last_round || now < *progress.drain_began + kShortestDrain) return pods;
  progress.is_last_round = true;
  progress.first_pods = Drain::SourceNode::pods_now(host, context_.cache);
  deps_.successors.note_last_round(host.node->meta.name, progress.first_pods);
  return list();
}

bool NodeTermination::drain(const Host& host, Termination& progress, std::optional<Time> deadline) {
  const Time now = context_.now();
  const std::string& name = host.node->meta.name;
  const bool can_wait = !voluntary_reason(host, context_).empty();
  if (can_wait) ticks_.add("", 1s);
  const std::vector<PodPtr> pods = pods_to_drain(host, progress);
  // kube-scheduler chose this node before the taint came, and binds the pod once its volumes are there.
  const Time latest = std::min(*progress.drain_began + kLongestVolumeBinding, deadline.value_or(Time::max()));
  if (pods.empty() && can_wait && now < latest && deps_.projected.assumed().has_any_on(name)) {
    context_.events.tell(host, "AwaitingPodTermination",
                         "Waiting for a pod that kube-scheduler is still binding to the node", 15min);
    return false;
  }
  // A pod may have landed unheard of.
  if (pods.empty()) return progress.is_last_round && !(can_wait && context_.is_blind());

  if (deadline)
    context_.events.tell(host, "TerminationGracePeriodExpiring",
                         "All pods will be deleted by " + format_time(*deadline));
  const bool evicts_all = !can_wait && !is_cause_unclear(host, progress);
  const bool has_only_daemons = std::ranges::all_of(pods, &PodRecord::is_daemon);
  const int wave = wave_of(*std::ranges::min(pods, {}, [](const PodPtr& pod) { return wave_of(*pod); }));
  const std::string reason = eviction_reason(host, context_);
  for (const PodPtr& pod : pods) {
    const bool too_late =
        deadline && (pod->meta.deleted ? *pod->meta.deleted > *deadline + 2s && now < *pod->meta.deleted - 2s
                                       : now > *deadline - std::chrono::seconds(pod->spec->grace_seconds));
    if (too_late) {
      delete_past_blockers(*pod, *deadline, name);
    } else if (pod->meta.deleted) {
      if (now > *progress.drain_began + 1min)
        context_.events.tell(host, "AwaitingPodTermination",
                             concat("Waiting for ", pod->meta.key(), ", which has until ",
                                    format_time(*pod->meta.deleted), " to stop"),
                             15min);
    } else if (now < pod->eviction.protected_until) {
      context_.events.warn(
          Kind::kNode, host.node->meta, "FailedDraining",
          concat("Waiting for ", pod->meta.key(), ", which has the annotation ", kDoNotDisrupt));
    } else if (wave_of(*pod) == wave && (evicts_all || has_only_daemons)) {
      deps_.evictor.evict(pod, reason);
    }
  }
  return false;
}

void NodeTermination::delete_past_blockers(const PodRecord& pod, Time deadline,
                                           const std::string& node_name) {
  const std::int64_t seconds =
      std::max<std::int64_t>(1, std::chrono::floor<std::chrono::seconds>(deadline - context_.now()).count());
  context_.events.tell(Kind::kPod, pod.meta, "Disrupted",
                       concat("Deleting the pod with ", seconds, " s of grace, since its node ends at ",
                              format_time(deadline)));
  context_.cluster.remove(
      ObjectRef::to(Kind::kPod, pod.meta), seconds,
      context_.logged(loop::kNodeTermination, "deleting pod " + pod.meta.key(), queue_.then(node_name, 1s)));
}

bool NodeTermination::volumes_are_detached(const NodeRecord& node) {
  std::set<std::string> still_mounted;  // By pods that are not drained.
  for (const PodPtr& pod : context_.cache.pods_on(node.meta.name)) {
    if (pod->is_finished()) continue;
    for (const Volume& volume : context_.shapes.of(*pod)->shape.volumes) {
      const VolumeClaimObject* claim = find_in(context_.cache.other_objects().volume_claims,
                                               ObjectName{pod->meta.namespace_name, volume.claim});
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
        // Kubernetes would leave them for a minute.
        for (const PodPtr& pod : context_.cache.pods_on(meta.name)) {
          if (is_reschedulable(*pod) && tolerates_our_taints(*pod) &&
              context_.settings.safeguards.evicts_tolerant_pods &&
              context_.now() >= pod->eviction.protected_until)
            deps_.evictor.evict(pod, "NodeGone");
        }
        const std::string pool = meta.labels.get(label::kNodePool);
        context_.telemetry.info(loop::kNodeTermination, "deleted node", {field("Node", meta)});
        context_.telemetry.count("karpenter_nodes_terminated_total",
                                 {{"nodepool", pool}, {"zone", meta.labels.get(label::kZone)}});
        context_.telemetry.observe("karpenter_nodes_termination_duration_seconds", {{"nodepool", pool}},
                                   in_seconds(context_.now() - *meta.deleted));
      };
  context_.write_meta(loop::kNodeTermination, "releasing", Kind::kNode, node.meta, meta, report);
}

}  // namespace nodesmith::controller
