#include "controller/provisioning/provisioner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "controller/state/pods.hpp"
#include "model/applying.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRetryPause = 10s;
constexpr Duration kFailurePause = 5min;

bool has_pending(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.problem.pods, &Pod::is_pending);
}

std::string some_pods(const Snapshot& snapshot) {
  constexpr std::size_t kShown = 5;
  std::vector<std::string> names;
  std::size_t count = 0;
  for (PodIndex pod = 0; pod < snapshot.pods.size(); ++pod) {
    if (snapshot.problem.pods[pod].is_pending() && snapshot.pods[pod] && ++count <= kShown)
      names.push_back(snapshot.problem.full_name(pod));
  }
  return join(names, ", ") + (count > kShown ? concat(" and ", count - kShown, " other(s)") : "");
}

// The priorities of the pods that find no place, highest first.
std::vector<std::int32_t> left_out(const Snapshot& snapshot, const Plan& plan) {
  std::vector<std::int32_t> priorities;
  for (const UnschedulablePods& group : plan.unschedulable) {
    for (const PodIndex pod : group.pods) priorities.push_back(snapshot.problem.shape_of(pod).priority);
  }
  std::ranges::sort(priorities, std::greater());
  return priorities;
}

// Such a pod has said that it wants no node of ours.
bool shuns_pools(const PodShape& shape) {
  const auto shuns = [](const Requirements& term) {
    const ValueSet* pools = term.find(label::kNodePool);
    return pools != nullptr && pools->allows_absent() && !pools->any_value();
  };
  return !shape.required_terms.empty() && std::ranges::all_of(shape.required_terms, shuns);
}

bool is_leaving(const Host& host, const Context& context, const Nominations& nominations) {
  return host.is_going() || (host.node_claim && (context.is_deleted(*host.node_claim) ||
                                                 nominations.vacating.contains(host.id())));
}

// Whether each pod that needs a node is sure to have a nomination. That is far quicker to tell than a
// snapshot is to take.
bool nominations_suffice(const Context& context, const Nominations& nominations) {
  std::unordered_map<ReplicaKey, int> lacking;
  for (const PodPtr& pod : context.cache.pods_on("")) {
    if (is_provisionable(*pod) || nominations.bindings().contains(pod->meta.uid))
      ++lacking[pod->replica_key()];
  }
  for (const auto& [uid, binding] : nominations.bindings()) {
    const Host host = context.host(binding.host);
    if (!host.node || is_leaving(host, context, nominations)) return false;
  }
  for (const NodePtr& node : context.cache.nodes.all()) {
    if (!is_leaving(host_of(context.cache, node), context, nominations)) continue;
    for (const PodPtr& pod : context.cache.pods_on(node->meta.name))
      lacking[pod->replica_key()] += is_reschedulable(*pod) ? 1 : 0;
  }
  for (const auto& [id, nominated] : nominations.by_host()) {
    const Host host = context.host(id);
    const bool is_launched = host.node || (host.node_claim && !host.node_claim->status.allocatable.empty());
    if (!is_launched || is_leaving(host, context, nominations)) continue;
    for (const Nomination& nomination : nominated.nominations) lacking[nomination.key()] -= nomination.count;
  }
  return std::ranges::none_of(lacking, [](const auto& entry) { return entry.second > 0; });
}

}  // namespace

Provisioner::Provisioner(Context& context, PoolCatalogs& catalogs, Launcher& launcher,
                         Nominations& nominations, ProjectedState& projected, Policy& policy)
    : context_(context),
      policy_(policy),
      catalogs_(catalogs),
      launcher_(launcher),
      nominations_(nominations),
      projected_(projected),
      queue_(context.clock, [this](const std::string&) { tick(); }) {
  const Cache& cache = context.cache;
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  cache.node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    const bool goes = before != nullptr && !before->meta.deleted && (after == nullptr || after->meta.deleted);
    goes ? trigger() : nudge();
  });
  cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    const bool goes = before != nullptr && !before->meta.deleted && (after == nullptr || after->meta.deleted);
    goes ? trigger() : nudge();
  });
  cache.on_other_change([this](Kind kind) { kind == Kind::kCapacityBuffer ? trigger() : nudge(); });
  cache.pdbs.on_change([this](const PdbRecord*, const PdbRecord*) { nudge(); });
  catalogs.on_change([this] {
    if (unfinished_) trigger();
  });
  launcher.on_refusal([this] {
    unfinished_ = true;
    nudge();
  });
  trigger();
}

void Provisioner::on_pod(const PodRecord* before, const PodRecord* after) {
  const bool was_due = before != nullptr && is_provisionable(*before);
  if (after != nullptr && is_provisionable(*after) && (!was_due || before->spec != after->spec)) {
    trigger();
  } else if (before == nullptr || after == nullptr || before->node != after->node || after->is_finished()) {
    nudge();
  }
}

void Provisioner::trigger() {
  last_trigger_ = context_.now();
  if (!window_opened_) window_opened_ = last_trigger_;
  queue_.add("", std::min(context_.settings.batch_idle, context_.settings.batch_max));
}

void Provisioner::nudge() {
  if (!unfinished_) return;
  const Time due = std::max(context_.now() + context_.settings.batch_idle, last_pass_ + kRetryPause);
  retry_at_ = std::min(due, retry_at_.value_or(due));
  queue_.add_at("", *retry_at_);
}

void Provisioner::tick() {
  if (context_.stopping || (!window_opened_ && !retry_at_)) return;
  const Settings& settings = context_.settings;
  const Time due = window_opened_
                       ? std::min(last_trigger_ + settings.batch_idle, *window_opened_ + settings.batch_max)
                       : *retry_at_;
  if (context_.now() < due) {
    queue_.add_at("", due);
    return;
  }
  window_opened_.reset();
  retry_at_.reset();
  last_pass_ = context_.now();
  unplaced_buffers_.clear();
  unplaced_pods_ = 0;
  pass();
  for (const char* gauge :
       {"karpenter_scheduler_queue_depth", "karpenter_scheduler_unschedulable_pods_count"})
    context_.telemetry.set(gauge, {{"controller", std::string(loop::kProvisioner)}}, unplaced_pods_);
  if (on_pass_) on_pass_();
  // Events expire, and so does a pod's do-not-disrupt.
  if (unfinished_) queue_.add_at("", retry_at_.emplace(context_.now() + kFailurePause));
}

Snapshot Provisioner::demand(bool as_nominated) {
  Snapshot snapshot = projected_.snapshot();
  projected_.settle(snapshot, as_nominated);
  // kube-scheduler would put all the replicas on the first node to start, and leave the others empty.
  Problem& problem = snapshot.problem;
  for (PodIndex pod = 0; pod < problem.pods.size() && context_.settings.placement == PodPlacement::kBind;
       ++pod) {
    if (!problem.pods[pod].is_pending()) continue;
    const PodShape& shape = problem.shape_of(pod);
    if (shape.workload != kNone && !shape.ratio && !is_bindable(*snapshot.pods[pod], context_))
      problem.shapes.edit(problem.pods[pod].shape).workload = kNone;
  }
  add_buffer_pods(snapshot, context_.cache, context_.shapes);
  return snapshot;
}

Plan Provisioner::plan_of(const Snapshot& snapshot) const {
  SolveOptions options = context_.settings.solve;
  options.with_order = true;
  const Settings& settings = context_.settings;
  const Shortcuts shortcuts{settings.reports ? Effort::kFull : Effort::kNoBound, context_.catalog_memo.get()};
  return policy_.provision(snapshot, options, shortcuts);
}

// Whether a pod is left out while one of lower priority has a nomination.
bool Provisioner::is_outranked(const Snapshot& snapshot, const Plan& plan) const {
  std::int32_t lowest = std::numeric_limits<std::int32_t>::max();
  for (const auto& [host, nominated] : nominations_.by_host()) {
    for (const Nomination& nomination : nominated.nominations)
      lowest = std::min(lowest, nomination.spec->pod.priority.value_or(0));
  }
  return std::ranges::any_of(plan.unschedulable, [&](const UnschedulablePods& group) {
    return std::ranges::any_of(group.pods, [&](PodIndex pod) {
      return snapshot.pods[pod] && snapshot.problem.shape_of(pod).priority > lowest;
    });
  });
}

// A drain moves a few pods at a time, and goes on only once they are Ready. So their places must not depend
// on the going of the others.
void Provisioner::plan_stuck_pods(const std::set<std::string>& leavers) {
  Snapshot snapshot = projected_.snapshot();

  projected_.settle(snapshot, /*as_nominated=*/true, &leavers);
  const Problem& problem = snapshot.problem;
  const auto is_yet_to_leave = [&](const Pod& pod) {
    return !pod.is_pending() && !pod.daemon && !pod.terminating && problem.nodes[pod.node].deleting;
  };
  if (!has_pending(snapshot) || std::ranges::none_of(problem.pods, is_yet_to_leave)) return;
  const Plan plan = plan_of(snapshot);
  report(snapshot, plan);
  carry_out(snapshot, plan);
}

void Provisioner::pass() {
  if (const auto leavers = nominations_.take_stuck();
      leavers && context_.settings.safeguards.waits_for_successors)
    plan_stuck_pods(*leavers);
  const bool any_buffer = !context_.cache.other_objects().buffers.empty();
  // A pod may yet land on a node that is going.
  unfinished_ = any_buffer || std::ranges::any_of(context_.cache.nodes.all(), [&](const NodePtr& node) {
                  return is_leaving(host_of(context_.cache, node), context_, nominations_);
                });
  // And kube-scheduler may give up the node that it has chosen for a pod.
  for (const PodPtr& pod : context_.cache.pods_on(""))
    unfinished_ = unfinished_ || !projected_.assumed().node_of(*pod).empty();
  if (!any_buffer && nominations_suffice(context_, nominations_)) return;
  Snapshot snapshot = demand(/*as_nominated=*/true);
  if (!has_pending(snapshot)) return;
  Plan plan = plan_of(snapshot);
  if (is_outranked(snapshot, plan) && nominations_.pinned.empty()) {
    Snapshot afresh = demand(/*as_nominated=*/false);
    if (Plan other = plan_of(afresh); left_out(afresh, other) < left_out(snapshot, plan)) {
      nominations_.withdraw_if([](const std::string&, const Nomination&) { return true; });
      snapshot = std::move(afresh);
      plan = std::move(other);
    }
  }
  unfinished_ = unfinished_ || !plan.unschedulable.empty();
  report(snapshot, plan);
  report_failures(snapshot, plan);
  carry_out(snapshot, plan);
}

void Provisioner::report(const Snapshot& snapshot, const Plan& plan) {
  Telemetry& telemetry = context_.telemetry;
  const MetricLabels by_us{{"controller", std::string(loop::kProvisioner)}};
  telemetry.observe("karpenter_scheduler_scheduling_duration_seconds", by_us, plan.solve_seconds);
  telemetry.observe("nodesmith_solve_duration_seconds", {}, plan.solve_seconds);
  if (plan.new_nodes.empty()) return;
  telemetry.set("nodesmith_planned_hourly_cost", {}, plan.hourly_cost);
  telemetry.set("nodesmith_planned_lower_bound", {}, plan.lower_bound);
  std::int64_t pods = 0;
  for (const NewNode& node : plan.new_nodes) pods += std::ssize(node.pods);
  telemetry.info(loop::kProvisioner, "found provisionable pod(s)",
                 {{"Pods", some_pods(snapshot)},
                  {"duration", format_duration(Duration(std::llround(plan.solve_seconds * 1e3)))}});
  telemetry.info(loop::kProvisioner, "computed new nodeclaim(s) to fit pod(s)",
                 {{"nodeclaims", std::ssize(plan.new_nodes)},
                  {"pods", pods},
                  {"hourly-cost", plan.hourly_cost},
                  {"lower-bound", plan.lower_bound}});
}

void Provisioner::report_failures(const Snapshot& snapshot, const Plan& plan) {
  std::string pauses;
  for (const std::string& pause : catalogs_.pauses()) pauses += "; " + pause;
  for (const auto& [own_reason, pods] : plan.unschedulable) {
    const std::string reason = own_reason + pauses;
    bool logged = false;
    for (const PodIndex pod : pods) {
      const PodShape& shape = snapshot.problem.shape_of(pod);
      if (snapshot.problem.pods[pod].buffer)
        unplaced_buffers_[concat(shape.namespace_name, '/',
                                 snapshot.problem.workloads[shape.workload].name)] = reason;
      if (!snapshot.pods[pod] || shuns_pools(shape)) continue;
      ++unplaced_pods_;
      const Meta& meta = snapshot.pods[pod]->meta;
      if (!context_.events.warn(Kind::kPod, meta, "FailedScheduling", "Failed to schedule pod, " + reason,
                                kFailurePause) ||
          std::exchange(logged, true))
        continue;
      context_.telemetry.error(loop::kProvisioner, "could not schedule pod",
                               {field("Pod", meta), {"pods", std::ssize(pods)}, {"error", reason}});
    }
  }
}

void Provisioner::carry_out(const Snapshot& snapshot, const Plan& plan) {
  if (context_.settings.dry_run) {
    for (const NewNode& node : plan.new_nodes) {
      const Labels& labels = node.launch->labels;
      context_.telemetry.info(loop::kProvisioner, "would launch nodeclaim",
                              {{"NodePool", Named{labels.get(label::kNodePool)}},
                               {"instance-type", labels.get(label::kInstanceType)},
                               {"zone", labels.get(label::kZone)},
                               {"capacity-type", labels.get(label::kCapacityType)},
                               {"price", node.launch->price},
                               {"pods", std::ssize(node.pods)}});
    }
    return;
  }
  std::vector<Host> hosts = snapshot.hosts;
  for (const NewNode& node : plan.new_nodes) {
    hosts.push_back({launcher_.launch(snapshot, node, "provisioned")});
    for (const PodIndex pod : node.pods) {
      const PodPtr& record = snapshot.pods[pod];
      const NodePtr from = record ? context_.cache.nodes.find(record->node) : nullptr;
      if (from && nominations_.vacating.contains(host_of(context_.cache, from).id()))
        nominations_.note_overrun(*record);
    }
  }
  projected_.nominate(snapshot, plan.placement_order, destinations(snapshot.problem, plan), hosts);
}

}  // namespace nodesmith::controller
