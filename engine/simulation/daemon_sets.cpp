#include "simulation/daemon_sets.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "cluster/snapshot.hpp"

namespace nodesmith::simulation {

DaemonSets::DaemonSets(const Component& shared, Workloads& workloads)
    : Component(shared),
      workloads_(workloads),
      queue_(clock_, [this](const std::string& node) { reconcile(node); }) {
  const Cache& state = server_.state();
  state.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    look_at((after != nullptr ? after : before)->meta.name);
  });
  state.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const PodRecord& pod = after != nullptr ? *after : *before;
    const std::string& node = pod.node.empty() ? pod.daemon_node : pod.node;
    if (pod.is_daemon() && before == nullptr)
      pods_[node][{pod.meta.namespace_name, pod.spec->owner_name}] = pod.meta.key();
    if (!node.empty() &&
        (after == nullptr || pod.is_finished() || (pod.is_daemon() && !taint_lifters.empty())))
      look_at(node);
  });
  state.on_other_change([this](Kind kind) {
    if (kind != Kind::kDaemonSet) return;
    for (const NodePtr& node : server_.state().nodes.all()) look_at(node->meta.name);
  });
}

void DaemonSets::look_at(const std::string& node_name) {
  queue_.add(node_name, random_.within(timings_.daemon_pod));
}

void DaemonSets::reconcile(const std::string& node_name) {
  const Cache& state = server_.state();
  const NodePtr node = state.nodes.find(node_name);
  if (!node) {
    const auto made = pods_.extract(node_name);
    if (!made) return;
    for (const auto& [name, key] : made.mapped()) {
      if (const PodPtr pod = state.pods.find(key); pod && pod->node.empty())
        server_.remove(ObjectRef::to(Kind::kPod, pod->meta));
    }
    return;
  }
  for (const auto& [key, daemon_set] : state.other_objects().workloads) {
    if (key.kind == WorkloadKind::kDaemonSet) start(key.name, daemon_set, *node);
  }
  if (!taint_lifters.empty()) lift_taints(*node);
}

void DaemonSets::start(const ObjectName& name, const WorkloadObject& daemon_set, const NodeRecord& node) {
  const std::string& node_name = node.meta.name;
  const std::string* key = find_in(pods_[node_name], name);
  const PodPtr earlier = key != nullptr ? server_.state().pods.find(*key) : nullptr;
  if (earlier && !earlier->node.empty()) return;
  const Daemon daemon{name.name, shapes_.of_daemon(daemon_set, nullptr)};
  if (!daemon.runs_on(node.meta.labels, std::vector<Taint>(node.taints.begin(), node.taints.end()),
                      node_name))
    return;

  Resources needed = daemon.shape.requests;
  for (const PodPtr& pod :
       allocations_.has_reservations() ? server_.state().pods_on("") : std::vector<PodPtr>()) {
    const std::string* assumed_on = find_in(allocations_.assumed, pod->meta.uid);
    if ((assumed_on != nullptr ? *assumed_on : pod->nominated_node) == node_name)
      add_to(needed, shapes_.of(*pod)->shape.requests);
  }
  const bool fits = allocations_.fits(node, needed);
  if (earlier) {
    if (fits) server_.bind(ObjectRef::to(Kind::kPod, earlier->meta), node_name);
    return;
  }
  PodSpec spec{.pod = *daemon_set.pod, .owner_kind = "DaemonSet", .owner_name = daemon.name};
  spec.pod.shape.tolerations = daemon.shape.tolerations;
  PodRecord pod{.meta = Meta{concat(daemon.name, "-daemon-", made_++), name.namespace_name},
                .spec = workloads_.share(std::move(spec)),
                .unschedulable = !fits,
                .eviction = EvictionTerms{.ready = false}};
  (fits ? pod.node : pod.daemon_node) = node_name;
  server_.write(std::move(pod));
}

void DaemonSets::lift_taints(NodeRecord node) {
  const std::vector<PodPtr> pods = server_.state().pods_on(node.meta.name);
  const auto is_lifted = [&](const Taint& taint) {
    const std::string* lifter = find_in(taint_lifters, taint.key);
    return lifter != nullptr && std::ranges::any_of(pods, [&](const PodPtr& pod) {
             return pod->is_daemon() && pod->spec->owner_name == *lifter && pod->eviction.ready;
           });
  };
  if (std::erase_if(node.taints, is_lifted) > 0) server_.write(std::move(node));
}

}  // namespace nodesmith::simulation
