#include "simulation/kubelets.hpp"

#include <algorithm>
#include <utility>

#include "cluster/names.hpp"

namespace nodesmith::simulation {
namespace {

using namespace std::chrono_literals;

// What admission gives every pod by default.
constexpr Duration kToleranceOfUnreachable = 5min;
constexpr Duration kContainerStart = 1s;

}  // namespace

Kubelets::Kubelets(const Component& shared, const DaemonSets& daemon_sets)
    : Component(shared), daemon_sets_(daemon_sets) {
  const Cache& state = server_.state();
  state.nodes.on_change(
      [this](const NodeRecord* before, const NodeRecord* after) { on_node(before, after); });
  state.pods.on_change([this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
}

bool Kubelets::is_running(const std::string& node_name) const {
  const NodePtr node = server_.state().nodes.find(node_name);
  const Condition* ready = node ? node->conditions.find(condition::kReady) : nullptr;
  return node && (ready == nullptr || ready->status != Truth::kUnknown);
}

void Kubelets::change_later(const NodeRecord& node, Duration delay, std::function<void(NodeRecord&)> change) {
  clock_.after(delay, [this, name = node.meta.name, uid = node.meta.uid, change = std::move(change)] {
    const NodePtr current = server_.state().nodes.find(name);
    if (!current || current->meta.uid != uid || !is_running(name)) return;
    NodeRecord changed = *current;
    change(changed);
    if (changed != *current) server_.write(std::move(changed));
  });
}

void Kubelets::change_later(const PodRecord& pod, Duration delay, std::function<void(PodRecord&)> change) {
  clock_.after(delay, [this, key = pod.meta.key(), uid = pod.meta.uid, change = std::move(change)] {
    const PodPtr current = server_.state().pods.find(key);
    if (!current || current->meta.uid != uid || current->meta.deleted || current->is_finished() ||
        !is_running(current->node))
      return;
    PodRecord changed = *current;
    change(changed);
    server_.write(std::move(changed));
  });
}

void Kubelets::on_node(const NodeRecord* before, const NodeRecord* after) {
  if (after == nullptr) {
    known_.erase(before->meta.name);
    clock_.after(random_.within(timings_.orphaned_pods), [this, name = before->meta.name] {
      for (const PodPtr& pod : server_.state().pods_on(name))
        server_.remove(ObjectRef::to(Kind::kPod, pod->meta), 0);
    });
    return;
  }
  const NodePtr node = server_.state().nodes.find(after->meta.name);
  if (before == nullptr || timings_.kubelet_lag.most == 0s) {
    known_[node->meta.name] = node;
  } else {
    clock_.after(random_.within(timings_.kubelet_lag), [this, node] {
      const auto known = known_.find(node->meta.name);
      if (known != known_.end() && known->second->meta.version < node->meta.version) known->second = node;
    });
  }
  if (before == nullptr && after->conditions.find(condition::kReady) == nullptr) on_new_node(*after);
  const auto can_finish = [](const NodeRecord* state) {
    return state != nullptr && state->conditions.is_true(condition::kReady) &&
           state->meta.labels.contains(label::kRegistered);
  };
  if (can_finish(after) && !can_finish(before))
    change_later(*after, random_.within(timings_.startup_taints),
                 [this](NodeRecord& started) { lift_startup_taints(started); });
}

void Kubelets::on_new_node(const NodeRecord& node) {
  if (!never_ready || !never_ready(node)) {
    change_later(node, random_.within(timings_.node_ready), [this](NodeRecord& ready) {
      ready.conditions.set({std::string(condition::kReady), Truth::kTrue, "KubeletReady", "", clock_.now()});
    });
  }
  for (const Taint& taint : agent_taints ? agent_taints(node) : std::vector<Taint>()) {
    change_later(node, random_.within(timings_.agent_taint),
                 [taint](NodeRecord& tainted) { tainted.taints.push_back({taint}); });
  }
}

void Kubelets::lift_startup_taints(NodeRecord& node) const {
  const NodeClaimPtr claim = server_.state().node_claim_of(node);
  std::erase_if(node.taints, [&](const Taint& taint) {
    return claim && std::ranges::count(claim->spec->startup_taints, taint) > 0 &&
           !daemon_sets_.taint_lifters.contains(taint.key);
  });
}

void Kubelets::silence(const std::string& node_name) {
  if (!is_running(node_name)) return;
  const std::string unreachable = "node.kubernetes.io/unreachable";
  NodeRecord node = *server_.state().nodes.find(node_name);
  node.conditions.set(
      {std::string(condition::kReady), Truth::kUnknown, "NodeStatusUnknown", "", clock_.now()});
  node.taints.push_back({Taint{unreachable}});
  server_.write(std::move(node));
  for (const PodPtr& pod : server_.state().pods_on(node_name)) {
    PodRecord unready = *pod;
    unready.eviction.ready = false;
    server_.write(std::move(unready));
  }
  // Kubernetes deletes them, but with no kubelet to confirm it they stay as terminating.
  clock_.after(kToleranceOfUnreachable,
               [this, node_name, taint = Taint{unreachable, "", TaintEffect::kNoExecute}] {
                 for (const PodPtr& pod : server_.state().pods_on(node_name)) {
                   if (!pod->is_daemon() && !tolerates(pod->spec->pod.shape.tolerations, taint))
                     server_.remove(ObjectRef::to(Kind::kPod, pod->meta));
                 }
               });
}

void Kubelets::on_pod(const PodRecord* before, const PodRecord* after) {
  if (after == nullptr) return;
  if (after->meta.deleted && (before == nullptr || !before->meta.deleted)) {
    clock_.after(std::min(random_.within(timings_.pod_stop), *after->meta.deleted - clock_.now()),
                 [this, ref = ObjectRef::to(Kind::kPod, after->meta), node = after->node] {
                   if (is_running(node) || !server_.state().nodes.find(node)) server_.remove(ref, 0);
                 });
  } else if (!after->node.empty() && after->phase == PodPhase::kPending &&
             (before == nullptr || before->node.empty())) {
    const std::string reason = before != nullptr ? reason_to_refuse(*after) : "";
    if (reason.empty()) return start(*after);
    if (on_refusal) on_refusal(*after, reason);
    change_later(*after, {}, [](PodRecord& refused) { refused.phase = PodPhase::kFailed; });
  }
}

// The checks that a kubelet repeats, by its own view of its Node.
std::string Kubelets::reason_to_refuse(const PodRecord& pod) const {
  const NodePtr* known = find_in(known_, pod.node);
  if (known == nullptr) return "";
  const NodeRecord& node = **known;
  const auto resolved = shapes_.of(pod);
  const PodShape& shape = resolved->shape;
  Resources requests = shape.requests;
  for (const ResourceClaim& claim : shape.claims) {
    if (!node.allocatable.contains(claim.devices.extended_resource))
      requests.erase(claim.devices.extended_resource);
  }
  if (!allocations_.fits(node, requests, 0)) return "OutOfResources";
  if (shape.requests.contains(resource::kGpuShare) && allocations_.lacks_cards(node)) return "OutOfResources";
  if (!shape.accepts(node.meta.labels, pod.node)) return "NodeAffinity";
  const auto ejects = [&](const Taint& taint) {
    return taint.effect == TaintEffect::kNoExecute && !tolerates(shape.tolerations, taint);
  };
  return std::ranges::any_of(node.taints, ejects) ? "TaintToleration" : "";
}

void Kubelets::start(const PodRecord& pod) {
  const Duration until_ready = random_.within(timings_.pod_start);
  if (until_ready > kContainerStart) {
    change_later(pod, kContainerStart, [](PodRecord& running) { running.phase = PodPhase::kRunning; });
  }
  change_later(pod, until_ready, [until_ready](PodRecord& ready) {
    ready.start_up = until_ready;
    ready.phase = PodPhase::kRunning;
    ready.eviction.ready = true;
  });
}

}  // namespace nodesmith::simulation
