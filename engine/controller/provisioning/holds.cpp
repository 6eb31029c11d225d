#include "controller/provisioning/holds.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

// kube-scheduler hears of nodes and of pods by separate watches, and on a busy cluster that of pods lags.
constexpr Duration kSchedulersLag = 5s;
// A kubelet admits a pod by the labels and taints that it has heard of. It was seen to need up to 0.1 s.
constexpr Duration kKubeletsLag = 1s;

// Whether kube-scheduler would keep ordinary pods off the node even without the hold.
bool is_tainted_anyway(const Host& host) {
  const auto passes = [&](const Taint& taint) {
    return taint.is_hard() && taint.key != taint_key::kHold &&
           std::ranges::count(host.node_claim->spec->taints, taint.key, &Taint::key) == 0;
  };
  return !host.node->conditions.is_true(condition::kReady) || std::ranges::any_of(host.node->taints, passes);
}

}  // namespace

Holds::Holds(Context& context, Nominations& nominations, std::function<void()> on_settled)
    : context_(context),
      nominations_(nominations),
      on_settled_(std::move(on_settled)),
      writes_(context.clock, [this](const std::string& node) { write(node); }) {
  context.cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (after != nullptr) return note_node(before, *after);
    holds_.erase(before->meta.name);
    to_release_.erase(before->meta.name);
  });
  for (const NodePtr& node : context.cache.nodes.all()) note_node(nullptr, *node);
}

void Holds::note_node(const NodeRecord* before, const NodeRecord& node) {
  if (std::ranges::count(node.taints, taint_key::kHold, &Taint::key) == 0 || !context_.cache.is_ours(node)) {
    holds_.erase(node.meta.name);
    to_release_.erase(node.meta.name);
    return;
  }
  const auto [at, is_new] = holds_.try_emplace(node.meta.name);
  if (!is_new && before != nullptr && before->taints == node.taints &&
      before->meta.labels == node.meta.labels)
    return;
  Time& binds_from = at->second.binds_from;
  binds_from = std::max(binds_from, context_.now() + (is_new ? Duration(kTaintSettling) : kKubeletsLag));
  context_.clock.after(binds_from - context_.now(), on_settled_);
}

void Holds::note_bind(const std::string& node_name) {
  if (const auto hold = holds_.find(node_name); hold != holds_.end()) hold->second.last_bind = context_.now();
}

bool Holds::takes_binds(const Host& host) const {
  const Hold* hold = host.node ? find_in(holds_, host.node->meta.name) : nullptr;
  return hold != nullptr && context_.now() >= hold->binds_from &&
         !to_release_.contains(host.node->meta.name) && nominations_.is_usable(host);
}

void Holds::report_expiry(const Host& host) {
  context_.telemetry.count("nodesmith_holds_expired_total", {});
  context_.events.tell(host, "HoldExpired",
                       "Some pods that were planned here could not be bound, and are left to kube-scheduler");
}

std::optional<Time> Holds::update(const Demands& demands) {
  next_update_.reset();
  for (auto& [name, hold] : holds_) {
    if (to_release_.contains(name) ||
        needs_hold(host_of(context_.cache, context_.cache.nodes.find(name)), &hold, demands))
      continue;
    to_release_.insert(name);
    writes_.add(name);
  }
  to_hold_.clear();
  const auto consider = [&](const std::string& id) {
    const Host host = context_.host(id);
    if (!host.node_claim || !host.node || !host.node->meta.labels.contains(label::kRegistered) ||
        holds_.contains(host.node->meta.name) || !needs_hold(host, nullptr, demands))
      return;
    to_hold_.insert(host.node->meta.name);
    writes_.add(host.node->meta.name);
  };
  for (const std::string& id : nominations_.held) consider(id);
  for (const auto& [id, nominated] : nominations_.by_host()) consider(id);
  return next_update_;
}

bool Holds::is_before(Time time) {
  if (context_.now() >= time) return false;
  next_update_ = std::min(time, next_update_.value_or(time));
  return true;
}

bool Holds::needs_hold(const Host& host, Hold* hold, const Demands& demands) {
  if (context_.stopping || !host.node_claim || host.is_going()) return false;
  const std::string id = host.id();
  const bool is_usable = nominations_.is_usable(host);
  if (hold != nullptr) {
    if (is_usable && !hold->usable_since) hold->usable_since = context_.now();
    // Its room is not free until the pods that are being bound are there,
    if (std::ranges::any_of(nominations_.bindings(),
                            [&](const auto& entry) { return entry.second.host == id; }))
      return true;
    // and until kube-scheduler has heard of them, it would give the same room to a pod that waits.
    if (demands.any_waits() && is_before(hold->last_bind + kSchedulersLag)) return true;
  }
  // A pod that has preempted here would preempt again elsewhere.
  if (nominations_.opened.contains(id) || demands.is_nominated(host.node->meta.name)) return false;

  const NominatedHost* nominated = nominations_.on(id);
  if (!is_usable) {
    const bool is_wanted = nominations_.awaits_binding(host) ||
                           (hold != nullptr && nominated == nullptr && would_tempt(*host.node, demands));
    // What it waits for may be a DaemonSet's doing.
    return is_wanted && !has_failed_to_start(host, context_.now()) &&
           !(is_tainted_anyway(host) && keeps_daemon_off(*host.node));
  }
  if (demands.needs_open_node(nominated)) return false;
  if (demands.has_waiting(nominated, /*bindable=*/false) &&
      !demands.has_waiting(nominated, /*bindable=*/true))
    return false;
  if (nominations_.held.contains(id) && !keeps_daemon_off(*host.node)) return true;
  return hold != nullptr && needs_hold_for_plan(host, *hold, demands);
}

bool Holds::needs_hold_for_plan(const Host& host, const Hold& hold, const Demands& demands) {
  const NominatedHost* nominated = nominations_.on(host.id());
  const bool has_pods_to_bind = demands.has_waiting(nominated, /*bindable=*/true);
  if (!nominations_.awaits_binding(host) && (nominated != nullptr || !would_tempt(*host.node, demands)))
    return false;
  const bool delays_daemon = keeps_daemon_off(*host.node);
  // Pods that are yet to be evicted can wait until the DaemonSets have landed.
  if (delays_daemon && nominated != nullptr && !has_pods_to_bind) return false;
  const Time since = nominated != nullptr && !delays_daemon ? std::max(*hold.usable_since, nominated->touched)
                                                            : *hold.usable_since;
  if (is_before(since + context_.settings.hold_timeout)) return true;
  if (has_pods_to_bind) report_expiry(host);
  return false;
}

// Whether a DaemonSet's pod would land now, but for the hold.
bool Holds::keeps_daemon_off(const NodeRecord& node) const {
  std::vector<Taint> others(node.taints.begin(), node.taints.end());
  std::erase_if(others, [](const Taint& taint) { return taint.key == taint_key::kHold; });
  for (const auto& [key, daemon_set] : context_.cache.other_objects().workloads) {
    if (key.kind != WorkloadKind::kDaemonSet || daemon_set.replicas == 0 ||
        tolerates(daemon_set.pod->shape.tolerations, no_schedule(taint_key::kHold)))
      continue;
    const auto is_its = [&name = key.name](const PodPtr& pod) {
      return pod->is_daemon() && pod->spec->owner_name == name.name &&
             pod->meta.namespace_name == name.namespace_name;
    };
    if (std::ranges::any_of(context_.cache.pods_on(node.meta.name), is_its)) continue;
    const Daemon daemon{key.name.name, context_.shapes.of_daemon(daemon_set, nullptr)};
    if (daemon.runs_on(node.meta.labels, others, node.meta.name) &&
        fits_in(free_on(node, context_), daemon.shape.requests))
      return true;
  }
  return false;
}

// Whether kube-scheduler could put a pod here that has a nomination elsewhere. That may take the room of a
// DaemonSet pod, upset a spread, or preempt.
bool Holds::would_tempt(const NodeRecord& node, const Demands& demands) const {
  const Resources free = free_on(node, context_);
  std::int32_t lowest = std::numeric_limits<std::int32_t>::max();
  for (const PodPtr& pod : context_.cache.pods_on(node.meta.name))
    lowest = std::min(lowest, context_.shapes.of(*pod)->shape.priority);
  for (const auto& [host, nominated] : nominations_.by_host()) {
    for (const Nomination& nomination : nominated.nominations) {
      const PodRecord* pod = nomination.bindable ? demands.waiting_for(nomination) : nullptr;
      const auto resolved = pod != nullptr ? context_.shapes.of(*pod) : nullptr;
      if (resolved && (fits_in(free, resolved->shape.requests) || may_preempt(resolved->shape, lowest)) &&
          resolved->shape.accepts(node.meta.labels, node.meta.name))
        return true;
    }
  }
  return false;
}

void Holds::write(const std::string& node_name) {
  const NodePtr node = context_.cache.nodes.find(node_name);
  if (!node) return;
  NodeRecord changed = *node;
  if (to_release_.contains(node_name)) {
    remove_taint(changed, taint_key::kHold);
  } else if (to_hold_.contains(node_name) && !context_.stopping) {
    add_taint(changed, no_schedule(taint_key::kHold));
  }
  if (changed != *node)
    context_.cluster.update(
        *node, changed,
        context_.logged(loop::kBinder, "updating node " + node_name, writes_.then(node_name)));
}

}  // namespace nodesmith::controller
