#include "simulation/kubelets.hpp"

#include <algorithm>
#include <utility>

#include "model/text.hpp"
#include "world/names.hpp"
#include "world/snapshot.hpp"

namespace nodesmith::simulation {

using namespace std::chrono_literals;

Kubelets::Kubelets(ApiServer& server, Clock& clock, Chance& chance, Workloads& workloads, Shapes& shapes,
                   const Timings& timings)
    : server_(server),
      clock_(clock),
      chance_(chance),
      workloads_(workloads),
      shapes_(shapes),
      timings_(timings),
      daemons_(clock, [this](const std::string& node) { start_daemons(node); }) {
  const Cache& state = server.state();
  state.nodes.on_change(
      [this](const NodeRecord* before, const NodeRecord* after) { on_node(before, after); });
  state.pods.on_change([this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  state.on_surroundings_change([this](Kind kind) {
    for (const NodePtr& node : server_.state().nodes.all()) {
      if (kind == Kind::kDaemonSet) daemons_.add(node->meta.name);
    }
  });
}

bool Kubelets::is_running(const std::string& node_name) const {
  const NodePtr node = server_.state().nodes.find(node_name);
  const Condition* ready = node ? node->conditions.find(condition::kReady) : nullptr;
  return node && (ready == nullptr || ready->status != Truth::kUnknown);
}

void Kubelets::on_node(const NodeRecord* before, const NodeRecord* after) {
  if (after == nullptr) {
    clock_.after(1s, [this, name = before->meta.name] {
      for (const PodPtr& pod : server_.state().pods_on(name))
        server_.remove(ObjectRef::to(Kind::kPod, pod->meta), 0);
    });
    return;
  }
  if (before == nullptr && after->conditions.find(condition::kReady) == nullptr)
    clock_.after(chance_.within(timings_.node_ready), [this, meta = after->meta] { turn_ready(meta); });
  const auto can_finish = [](const NodeRecord* node) {
    return node != nullptr && node->conditions.is_true(condition::kReady) &&
           node->meta.labels.contains(label::kRegistered);
  };
  if (can_finish(after) && !can_finish(before))
    clock_.after(chance_.within(timings_.startup_taints),
                 [this, meta = after->meta] { lift_startup_taints(meta); });
  daemons_.add(after->meta.name, 10ms);
}

void Kubelets::turn_ready(const Meta& meta) {
  const NodePtr node = server_.state().nodes.find(meta.name);
  if (!node || node->meta.uid != meta.uid || !is_running(meta.name)) return;
  NodeRecord ready = *node;
  ready.conditions.set({std::string(condition::kReady), Truth::kTrue, "KubeletReady", "", clock_.now()});
  server_.write(std::move(ready));
}

void Kubelets::silence(const std::string& node_name) {
  if (!is_running(node_name)) return;
  NodeRecord node = *server_.state().nodes.find(node_name);
  node.conditions.set(
      {std::string(condition::kReady), Truth::kUnknown, "NodeStatusUnknown", "", clock_.now()});
  node.taints.push_back({Taint{"node.kubernetes.io/unreachable"}});
  server_.write(std::move(node));
  for (const PodPtr& pod : server_.state().pods_on(node_name)) {
    PodRecord unready = *pod;
    unready.eviction.ready = false;
    server_.write(std::move(unready));
  }
}

void Kubelets::lift_startup_taints(const Meta& meta) {
  const NodePtr node = server_.state().nodes.find(meta.name);
  const ClaimPtr claim = node && is_running(meta.name) ? server_.state().claim_of(*node) : nullptr;
  if (!claim) return;
  NodeRecord started = *node;
  const auto is_startup = [&](const Taint& taint) {
    return std::ranges::count(claim->spec->startup_taints, taint) > 0;
  };
  if (std::erase_if(started.taints, is_startup) > 0) server_.write(std::move(started));
}

void Kubelets::on_pod(const PodRecord* before, const PodRecord* after) {
  if (after == nullptr) {
    if (!before->node.empty()) daemons_.add(before->node, 10ms);
    return;
  }
  const ObjectRef ref = ObjectRef::to(Kind::kPod, after->meta);
  if (after->meta.deleted && (before == nullptr || !before->meta.deleted)) {
    clock_.after(std::min(chance_.within(timings_.pod_stop), *after->meta.deleted - clock_.now()),
                 [this, ref, node = after->node] {
                   if (is_running(node)) server_.remove(ref, 0);
                 });
  } else if (!after->node.empty() && after->phase == PodPhase::kPending &&
             (before == nullptr || before->node.empty())) {
    clock_.after(chance_.within(timings_.pod_start), [this, ref, key = after->meta.key()] {
      const PodPtr pod = server_.state().pods.find(key);
      if (!pod || pod->meta.uid != ref.uid || pod->meta.deleted || !is_running(pod->node)) return;
      PodRecord running = *pod;
      running.phase = PodPhase::kRunning;
      running.eviction.ready = true;
      server_.write(std::move(running));
    });
  }
}

// A DaemonSet pod that does not fit is made when there is room, as if it had waited.
void Kubelets::start_daemons(const std::string& node_name) {
  const Cache& state = server_.state();
  const NodePtr node = state.nodes.find(node_name);
  if (!node) return;
  const std::vector<Taint> taints(node->taints.begin(), node->taints.end());
  for (const auto& [key, daemon_set] : state.surroundings().workloads) {
    if (key.kind != WorkloadKind::kDaemonSet) continue;
    const std::vector<PodPtr> pods = state.pods_on(node_name);
    const auto is_its = [&name = key.name](const PodPtr& pod) {
      return pod->is_daemon() && pod->spec->owner_name == name.name &&
             pod->meta.namespace_name == name.namespace_name;
    };
    if (std::ranges::any_of(pods, is_its)) continue;
    const Daemon daemon{key.name.name, shapes_.of_daemon(daemon_set, nullptr)};
    if (!daemon.runs_on(node->meta.labels, taints, node_name)) continue;
    Resources free = node->allocatable;
    for (const PodPtr& pod : pods)
      add_to(free, shapes_.of(*pod)->shape.requests, pod->is_finished() ? 0 : -1);
    if (std::ranges::any_of(daemon.shape.requests,
                            [&](const auto& request) { return request.second > free.get(request.first); }))
      continue;
    PodSpec spec{.pod = *daemon_set.pod, .owner_kind = "DaemonSet", .owner_name = daemon.name};
    spec.pod.shape.tolerations = daemon.shape.tolerations;
    server_.write(
        PodRecord{.meta = Meta{concat(daemon.name, "-daemon-", daemon_pods_++), key.name.namespace_name},
                  .spec = workloads_.share(std::move(spec)),
                  .node = node_name});
  }
}

}  // namespace nodesmith::simulation
