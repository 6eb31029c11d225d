#include "controller/lifecycle/node_claims.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "controller/lifecycle/assessment.hpp"
#include "controller/state/drivers.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/launcher.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLaunchTimeout = 5min;
constexpr Duration kRegistrationTimeout = 15min;
constexpr Duration kUsualStart = 3min;  // From registration.
constexpr Duration kTypeCheckAge = 1h;
// For a deletion to show in the cache. Its event usually comes first.
constexpr Duration kEcho = 5s;

void overwrite(Labels& labels, const Labels& with) {
  for (const auto& [key, value] : with) labels[key] = value;
}

NodeRecord registered(NodeRecord node, const NodeClaimRecord& claim) {
  Meta& meta = node.meta;
  if (!has_finalizer(meta)) meta.finalizers.emplace_back(kTerminationFinalizer);
  if (std::ranges::count(meta.owners, claim.meta.uid, &OwnerReference::uid) == 0) {
    meta.owners.push_back({std::string(resource_of(Kind::kNodeClaim).api_version), "NodeClaim",
                           claim.meta.name, claim.meta.uid, /*controller=*/false, /*blocks_deletion=*/true});
  }
  overwrite(meta.labels, claim.meta.labels);
  overwrite(meta.annotations, claim.meta.annotations);
  for (const std::string_view key : {annotation::kPlannedPods, annotation::kTerminationReason})
    meta.annotations.erase(key);
  meta.labels[label::kRegistered] = "true";
  if (meta.labels.get("karpenter.sh/do-not-sync-taints") != "true") {
    for (const Taint& taint : claim.spec->taints) add_taint(node, taint);
    for (const Taint& taint : claim.spec->startup_taints) add_taint(node, taint);
  }
  remove_taint(node, taint_key::kUnregistered);
  return node;
}

LogFields fields_of(const NodeClaimRecord& claim, const NodeClaimStatus& status) {
  LogFields fields{field("NodeClaim", claim.meta), {"provider-id", status.provider_id}};
  if (!status.node_name.empty()) fields.emplace_back("Node", Named{status.node_name});
  return fields;
}

}  // namespace

NodeClaimLifecycle::NodeClaimLifecycle(Context& context, PoolCatalogs& catalogs, Nominations& nominations,
                                       Pools& pools)
    : context_(context),
      catalogs_(catalogs),
      nominations_(nominations),
      pools_(pools),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {
  const Cache& cache = context.cache;
  cache.node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    if (after != nullptr) {
      queue_.add(after->meta.name);
    } else {
      // Later, since a step may be at work on it.
      context_.clock.after({}, [this, uid = before->meta.uid] { memories_.erase(uid); });
    }
  });
  cache.on_other_change([this](Kind kind) {
    if (kind != Kind::kResourceSlice && kind != Kind::kDeviceClass) return;
    for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
      if (!claim->status.conditions.is_true(condition::kInitialized)) queue_.add(claim->meta.name);
    }
  });
  cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    for (const NodeClaimPtr& claim :
         context_.cache.node_claims_with((after != nullptr ? after : before)->provider_id))
      queue_.add(claim->meta.name);
  });
  cache.pools.on_change([this](const PoolRecord* before, const PoolRecord* after) {
    if (before != nullptr && after != nullptr && before->meta.annotations != after->meta.annotations)
      add_all();
  });
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  catalogs.on_change([this] { add_all(); });
  add_all();
}

void NodeClaimLifecycle::add_all() {
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) queue_.add(claim->meta.name);
}

void NodeClaimLifecycle::on_pod(const PodRecord* before, const PodRecord* after) {
  const auto is_active = [](const PodRecord* pod) {
    return pod != nullptr && !pod->node.empty() && !pod->meta.deleted && !pod->is_finished();
  };
  const PodRecord& pod = after != nullptr ? *after : *before;
  if (pod.is_daemon() || is_active(before) == is_active(after)) return;
  const NodePtr node = context_.cache.nodes.find(pod.node);
  if (const NodeClaimPtr claim = node ? host_of(context_.cache, node).node_claim : nullptr) {
    Memory& memory = memories_[claim->meta.uid];
    if (is_active(after) && is_passing_through(pod, *node)) memory.passing_pods.insert(pod.meta.uid);
    const bool passes = is_active(after) ? memory.passing_pods.contains(pod.meta.uid)
                                         : memory.passing_pods.erase(pod.meta.uid) > 0;
    if (!passes) memory.last_pod_event = context_.now();
    queue_.add(claim->meta.name);
  }
}

// kube-scheduler spreads short Jobs over all the nodes that there are, which would then never be quiet for
// `consolidateAfter`. So such a pod counts only on the first node of its pool that had room for it, where
// nodes that run services come first.
bool NodeClaimLifecycle::is_passing_through(const PodRecord& pod, const NodeRecord& node) {
  const auto resolved = context_.shapes.of(pod);
  const PodShape& shape = resolved->shape;
  const PoolPtr pool = context_.pool(node.meta.labels.get(label::kNodePool));
  if (!shape.runs_to_completion || !context_.settings.safeguards.spares_work || !pool ||
      pool->spec->pool.disruption.consolidate_after.value_or(0s) == 0s || !shape.anti_affinity.empty() ||
      !shape.host_ports.empty())
    return false;
  const auto rank_of = [&](const NodeRecord& one) {
    const auto runs_service = [&](const PodPtr& other) { return is_service(*other, context_); };
    return std::pair(std::ranges::none_of(context_.cache.pods_on(one.meta.name), runs_service),
                     one.meta.name);
  };
  const auto own_rank = rank_of(node);
  return std::ranges::any_of(context_.cache.nodes.all(), [&](const NodePtr& other) {
    const std::vector<Taint> taints(other->taints.begin(), other->taints.end());
    return other->meta.labels.get(label::kNodePool) == pool->meta.name &&
           other->conditions.is_true(condition::kReady) &&
           barring_taint(shape.tolerations, taints) == nullptr &&
           shape.accepts(other->meta.labels, other->meta.name) && rank_of(*other) < own_rank &&
           fits_in(free_on(*other, context_), shape.requests);
  });
}

void NodeClaimLifecycle::reconcile(const std::string& name) {
  const NodeClaimPtr claim = context_.node_claim(name);
  if (!claim || context_.stopping) return;
  Memory& memory = memories_[claim->meta.uid];
  if (claim->meta.deleted) {
    finalize(*claim, memory);
    return;
  }
  NodeClaimStatus status = claim->status;
  const Conditions& done = status.conditions;
  if (context_.is_deleted(*claim) || adopt(*claim) || end_if_due(*claim, memory)) return;
  if (!done.is_true(condition::kLaunched) && launch(*claim, memory, status)) return;
  if (done.is_true(condition::kLaunched) && !done.is_true(condition::kRegistered) &&
      register_node(claim, status))
    return;
  if (done.is_true(condition::kRegistered) && initialize(*claim, status)) return;
  if (done.is_true(condition::kLaunched)) note_drift(*claim, status);
  note_consolidatable(*claim, memory, status);
  write(*claim, std::move(status));
}

bool NodeClaimLifecycle::write_meta(const NodeClaimRecord& claim, const Meta& meta) {
  if (meta == claim.meta) return false;
  context_.write_meta(loop::kNodeClaimLifecycle, "updating", Kind::kNodeClaim, claim.meta, meta,
                      queue_.then(meta.name));
  return true;
}

bool NodeClaimLifecycle::write_node(const NodeClaimRecord& claim, const NodeRecord& before,
                                    const NodeRecord& after) {
  if (before == after) return false;
  context_.cluster.update(before, after,
                          context_.logged(loop::kNodeClaimLifecycle, "updating node " + before.meta.name,
                                          queue_.then(claim.meta.name)));
  return true;
}

bool NodeClaimLifecycle::remove(const NodeClaimRecord& claim, std::string_view reason) {
  context_.delete_node_claim(claim, loop::kNodeClaimLifecycle, reason, queue_.then(claim.meta.name, kEcho));
  return true;
}

bool NodeClaimLifecycle::adopt(const NodeClaimRecord& claim) {
  const std::string class_label = node_class_label(claim.spec->node_class);
  if (has_finalizer(claim.meta) && claim.meta.labels.contains(class_label)) {
    const NodePtr node = context_.cache.node_of(claim);
    if (!node || node->meta.labels.contains(class_label) ||
        !claim.status.conditions.is_true(condition::kRegistered))
      return false;
    NodeRecord labelled = *node;
    labelled.meta.labels[class_label] = claim.spec->node_class.name;
    return write_node(claim, *node, labelled);
  }
  Meta meta = claim.meta;
  if (!has_finalizer(meta)) meta.finalizers.emplace_back(kTerminationFinalizer);
  meta.labels[class_label] = claim.spec->node_class.name;
  return write_meta(claim, meta);
}

bool NodeClaimLifecycle::end_if_due(const NodeClaimRecord& claim, Memory& memory) {
  const auto is_due = [&](Time time) {
    if (context_.now() < time) queue_.add_at(claim.meta.name, time);
    return context_.now() >= time;
  };
  if (claim.spec->expire_after && is_due(claim.meta.created + *claim.spec->expire_after)) {
    if (context_.events.tell(
            Kind::kNodeClaim, claim.meta, "Expired",
            concat("The node has reached its expireAfter of ", format_duration(*claim.spec->expire_after))))
      context_.telemetry.info(loop::kNodeClaimLifecycle, "deleting expired nodeclaim",
                              {field("NodeClaim", claim.meta)});
    context_.retire_node_claim(claim, loop::kNodeClaimLifecycle, "Expired",
                               queue_.then(claim.meta.name, kEcho));
    return true;
  }
  const Conditions& conditions = claim.status.conditions;
  if (conditions.is_true(condition::kRegistered)) {
    // Someone has removed the Node past its finalizer. The machine would run on, unused.
    if (!context_.cache.nodes_with(claim.status.provider_id).empty()) {
      memory.node_missing_since.reset();
      return end_if_stuck(claim);
    }
    if (!memory.node_missing_since) memory.node_missing_since = context_.now();
    return is_due(*memory.node_missing_since + 1min) && remove(claim, "garbage_collected");
  }
  const bool launched = conditions.is_true(condition::kLaunched) || memory.machine;
  const Duration timeout = launched ? kRegistrationTimeout : kLaunchTimeout;
  if (!is_due(claim.meta.created + timeout)) return false;
  // A Node that has come in time is not lost to a controller that was away.
  if (context_.cache.node_of(claim)) return false;
  const Condition* failure = launched ? nullptr : conditions.find(condition::kLaunched);
  const std::string reason = failure != nullptr ? failure->reason : "RegistrationFailed";
  context_.telemetry.debug(
      loop::kNodeClaimLifecycle, "terminating due to timeout",
      {field("NodeClaim", claim.meta), {"reason", reason}, {"timeout", format_duration(timeout)}});
  pools_.note_registration(claim, reason);
  const std::string cause =
      concat("NodeClaim ", claim.meta.name, launched ? " had no Node after " : " was not launched in ",
             format_duration(timeout),
             failure != nullptr && !failure->message.empty() ? ": " + failure->message : "");
  context_.events.warn(Kind::kNodeClaim, claim.meta, "FailedToStart", cause);
  catalogs_.note_failure(claim, cause);
  return remove(claim, launched ? "registration_timeout" : "launch_timeout");
}

bool NodeClaimLifecycle::end_if_stuck(const NodeClaimRecord& claim) {
  const std::optional<Time> deadline = start_deadline(claim);
  const NodePtr node = deadline ? context_.cache.node_of(claim) : nullptr;
  if (!node || node->meta.labels.contains(label::kInitialized)) return false;
  const std::vector<PodPtr> pods = context_.cache.pods_on(node->meta.name);
  const std::optional<Diagnosis> waiting = why_not_initialized(claim, *node, context_);
  if (!waiting) return false;

  const Time now = context_.now();
  const Time slow_from = claim.status.conditions.find(condition::kRegistered)->since + kUsualStart;
  queue_.add_at(claim.meta.name, now < slow_from ? slow_from : now + 1min);
  if (now < slow_from) return false;
  std::string cause = concat("node ", node->meta.name, " has not finished starting. ", waiting->message);
  const Host host{context_.node_claim(claim.meta.name), node};
  for (const Taint& taint : undeclared_taints(host))
    cause += concat(". Its NodePool does not declare its taint ", describe(taint));
  context_.events.warn(host, "FailedToStart", "The " + cause, 5min);
  // It is of use to the pods that run there, and the others no longer count on it.
  const auto is_served = [](const PodPtr& pod) { return is_reschedulable(*pod) && is_ready(*pod); };
  if (now < *deadline) queue_.add_at(claim.meta.name, *deadline);
  if (now < *deadline || std::ranges::any_of(pods, is_served)) return false;
  catalogs_.note_failure(claim, cause);
  return remove(claim, "initialization_timeout");
}

void NodeClaimLifecycle::call_provider(const NodeClaimRecord& claim) {
  context_.provider.launch(
      claim, [this, meta = claim.meta, next = queue_.then(claim.meta.name)](ProviderResult<Machine> result) {
        const auto known = memories_.find(meta.uid);
        if (auto* error = std::get_if<ProviderError>(&result); error != nullptr && known != memories_.end()) {
          context_.telemetry.error(loop::kNodeClaimLifecycle, "failed launching nodeclaim",
                                   {field("NodeClaim", meta), {"error", error->message}});
          known->second.launch_error = std::move(*error);
          known->second.next_launch = context_.now() + back_off(++known->second.launch_failures, 1s, 1min);
        } else if (known != memories_.end()) {
          known->second.machine = std::get<Machine>(std::move(result));
        }
        next(std::nullopt);
      });
}

bool NodeClaimLifecycle::launch(const NodeClaimRecord& claim, Memory& memory, NodeClaimStatus& status) {
  if (memory.machine) {
    const Machine& machine = *memory.machine;
    Meta meta = claim.meta;
    meta.labels = machine.labels;
    overwrite(meta.labels, claim.meta.labels);
    overwrite(meta.annotations, machine.annotations);
    if (write_meta(claim, meta)) return true;
    status.provider_id = machine.ref.provider_id;
    status.image_id = machine.image_id;
    status.capacity = machine.capacity;
    status.allocatable = machine.allocatable;
    status.conditions.set(condition_of(claim.meta, context_.now(), condition::kLaunched));
    return false;
  }
  if (const auto& error = memory.launch_error) {
    if (error->cause == ProviderError::Cause::kNoCapacity) {
      context_.events.warn(Kind::kNodeClaim, claim.meta, "InsufficientCapacityError", error->message);
      return remove(claim, "insufficient_capacity");
    }
    if (error->cause == ProviderError::Cause::kNodeClassNotReady) return remove(claim, "nodeclass_not_ready");
    constexpr std::size_t kLongestMessage = 300;
    const std::string message =
        error->message.substr(0, kLongestMessage) + (error->message.size() > kLongestMessage ? "..." : "");
    status.conditions.set(condition_of(claim.meta, context_.now(), condition::kLaunched, Truth::kUnknown,
                                       error->reason.empty() ? "LaunchFailed" : error->reason, message));
  }
  if (context_.now() < memory.next_launch) {
    queue_.add_at(claim.meta.name, memory.next_launch);
    return false;
  }
  call_provider(claim);
  return true;
}

bool NodeClaimLifecycle::register_node(const NodeClaimPtr& claim, NodeClaimStatus& status) {
  const auto set = [&](Truth truth, std::string_view reason, std::string_view message) {
    status.conditions.set(
        condition_of(claim->meta, context_.now(), condition::kRegistered, truth, reason, message));
  };
  const Condition* so_far = status.conditions.find(condition::kRegistered);
  if (so_far != nullptr && so_far->status == Truth::kFalse) return false;
  const std::vector<NodePtr> nodes = context_.cache.nodes_with(status.provider_id);
  // The provider id is written first: without it nothing would lead from the Node to the claim.
  if (nodes.empty() || claim->status.provider_id.empty()) {
    set(Truth::kUnknown, "NodeNotFound", "No node has the claim's provider id yet");
    return false;
  }
  if (nodes.size() > 1) {
    set(Truth::kFalse, "MultipleNodesFound", "Several nodes have the claim's provider id");
    return false;
  }
  const Host host{claim, nodes.front()};
  if (!host.node->meta.labels.contains(label::kRegistered) || !has_finalizer(host.node->meta)) {
    if (host.node->meta.deleted) return false;
    if (!host.has_taint(taint_key::kUnregistered)) {
      context_.events.warn(Kind::kNodeClaim, claim->meta, "UnregisteredTaintMissing",
                           concat("The node came without the taint ", taint_key::kUnregistered,
                                  ", so pods may have landed early"));
    }
    NodeRecord node = registered(*host.node, *claim);
    if (nominations_.awaits_binding(host)) add_taint(node, no_schedule(taint_key::kHold));
    return write_node(*claim, *host.node, node);
  }
  status.node_name = host.node->meta.name;
  set(Truth::kTrue, {}, {});
  return false;
}

bool NodeClaimLifecycle::initialize(const NodeClaimRecord& claim, NodeClaimStatus& status) {
  const auto set = [&](std::string_view type, Truth otherwise, const std::optional<Diagnosis>& diagnosis) {
    status.conditions.set(diagnosis ? condition_of(claim.meta, context_.now(), type, otherwise,
                                                   diagnosis->reason, diagnosis->message)
                                    : condition_of(claim.meta, context_.now(), type));
  };
  const NodePtr node = context_.cache.node_of(claim);
  if (!status.conditions.is_true(condition::kInitialized)) {
    std::optional<Diagnosis> waiting = Diagnosis{"NodeNotFound", "No node has the claim's provider id"};
    if (node)
      waiting = node->meta.labels.contains(label::kInitialized) ? std::nullopt
                                                                : why_not_initialized(claim, *node, context_);
    set(condition::kInitialized, Truth::kUnknown, waiting);
    if (waiting) return false;
    NodeRecord labelled = *node;
    labelled.meta.labels[label::kInitialized] = "true";
    if (write_node(claim, *node, labelled)) return true;
  }
  if (!node) return false;
  const std::optional<Diagnosis> odd =
      inconsistency(claim, with_served_resources(*node, context_.cache, context_.shapes));
  if (odd) context_.events.warn(Kind::kNodeClaim, claim.meta, "FailedConsistencyCheck", odd->message, 10min);
  set(condition::kConsistent, Truth::kFalse, odd);
  return false;
}

void NodeClaimLifecycle::note_drift(const NodeClaimRecord& claim, NodeClaimStatus& status) {
  const PoolPtr pool = context_.pool(claim.pool());
  if (!pool || !pool->spec->error.empty()) return;
  std::optional<Diagnosis> drift = drift_from_pool(claim, *pool);
  // A catalog may lag behind a machine that was just launched.
  if (const Time checked_from = claim.meta.created + kTypeCheckAge; context_.now() < checked_from) {
    queue_.add_at(claim.meta.name, checked_from);
  } else if (const auto catalog = catalogs_.catalog_of(claim);
             !drift && catalog && !catalog->types.empty() && !is_still_listed(claim, *catalog)) {
    drift = {"InstanceTypeNotFound",
             claim.meta.labels.get(label::kInstanceType) + " is no longer offered there"};
  }
  if (const std::string reason = drift ? "" : context_.provider.drift(claim); !reason.empty())
    drift = {reason, concat("The node no longer matches ", claim.spec->node_class.kind, ' ',
                            claim.spec->node_class.name, ": ", reason)};
  if (!drift) {
    status.conditions.erase(condition::kDrifted);
  } else {
    status.conditions.set(condition_of(claim.meta, context_.now(), condition::kDrifted, Truth::kTrue,
                                       drift->reason, drift->message));
  }
}

void NodeClaimLifecycle::note_consolidatable(const NodeClaimRecord& claim, const Memory& memory,
                                             NodeClaimStatus& status) {
  // The written time is coarse, to spare the API server. The exact one counts for as long as we know it.
  if (memory.last_pod_event && *memory.last_pod_event >= status.last_pod_event.value_or(Time()) + 10s)
    status.last_pod_event = std::chrono::floor<std::chrono::seconds>(*memory.last_pod_event);
  const PoolPtr pool = context_.pool(claim.pool());
  if (!pool || !status.conditions.is_true(condition::kInitialized)) return;
  const std::optional<Duration>& after = pool->spec->pool.disruption.consolidate_after;
  const Time quiet_since =
      std::max({status.conditions.find(condition::kInitialized)->since,
                status.last_pod_event.value_or(Time()), memory.last_pod_event.value_or(Time())});
  const bool ever = after && !pool->spec->pool.replicas;
  // The API server's clock may be ahead of ours, which must not matter where there is nothing to wait for.
  if (ever && (*after == 0s || context_.now() >= quiet_since + *after)) {
    status.conditions.set(condition_of(claim.meta, context_.now(), condition::kConsolidatable));
    return;
  }
  status.conditions.erase(condition::kConsolidatable);
  if (ever) queue_.add_at(claim.meta.name, quiet_since + *after);
}

void NodeClaimLifecycle::write(const NodeClaimRecord& claim, NodeClaimStatus status) {
  status.conditions.derive_ready({condition::kLaunched, condition::kRegistered, condition::kInitialized},
                                 claim.meta.created, context_.now(), claim.meta.generation);
  if (status == claim.status) return;
  const auto report = [this, claim, status,
                       next = queue_.then(claim.meta.name)](const std::optional<WriteError>& error) {
    next(error);
    const auto has_become = [&](std::string_view type) {
      return !error && status.conditions.is_true(type) && !claim.status.conditions.is_true(type);
    };
    Telemetry& telemetry = context_.telemetry;
    const Labels& labels = claim.meta.labels;
    if (has_become(condition::kLaunched)) {
      LogFields fields = fields_of(claim, status);
      fields.insert(fields.end(), {{"instance-type", labels.get(label::kInstanceType)},
                                   {"zone", labels.get(label::kZone)},
                                   {"capacity-type", labels.get(label::kCapacityType)},
                                   {"allocatable", describe(status.allocatable)}});
      telemetry.info(loop::kNodeClaimLifecycle, "launched nodeclaim", fields);
    }
    if (has_become(condition::kRegistered)) {
      telemetry.info(loop::kNodeClaimLifecycle, "registered nodeclaim", fields_of(claim, status));
      telemetry.count("karpenter_nodes_created_total",
                      {{"nodepool", claim.pool()}, {"zone", labels.get(label::kZone)}});
      pools_.note_registration(claim, "");
    }
    if (has_become(condition::kInitialized))
      telemetry.info(loop::kNodeClaimLifecycle, "initialized nodeclaim", fields_of(claim, status));
    if (has_become(condition::kDrifted)) {
      telemetry.debug(
          "nodeclaim.disruption", "marking drifted",
          {field("NodeClaim", claim.meta), {"reason", status.conditions.find(condition::kDrifted)->reason}});
    }
  };
  context_.cluster.update_status(
      claim, status,
      context_.logged(loop::kNodeClaimLifecycle, "updating nodeclaim " + claim.meta.name, report));
}

}  // namespace nodesmith::controller
