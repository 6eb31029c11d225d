#include "simulation/scheduler.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "cluster/names.hpp"
#include "model/applying.hpp"
#include "model/served_resources.hpp"
#include "simulation/gang_scheduling.hpp"
#include "simulation/preemption.hpp"

namespace nodesmith::simulation {

using namespace std::chrono_literals;

Scheduler::Scheduler(const Component& shared)
    : Component(shared), volumes_(shared), queue_(clock_, [this](const std::string&) { run(); }) {
  server_.state().pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const auto counts = [](const PodRecord* pod) {
      return pod != nullptr && pod->unschedulable && is_waiting(*pod) ? 1 : 0;
    };
    unschedulable_ += counts(after) - counts(before);
    if (before == nullptr && is_waiting(*after)) {
      tries_ = 0;
      queue_.add("", 10ms);
    } else if (after == nullptr || before == nullptr || before->node != after->node ||
               before->meta.deleted != after->meta.deleted || before->is_finished() != after->is_finished()) {
      retry_soon();
    }
  });
  server_.state().nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (before == nullptr || after == nullptr || before->taints != after->taints ||
        before->conditions != after->conditions || before->meta.labels != after->meta.labels)
      retry_soon();
  });
  server_.state().on_other_change([this](Kind) { retry_soon(); });
}

// A pod that has failed backs off, as in kube-scheduler, from 1 s to 10 s.
void Scheduler::retry_soon() {
  if (unschedulable_ > 0) queue_.add_at("", std::max(next_try_, clock_.now() + 100ms));
}

// By room and taints alone, which spares most tries the look at the whole cluster.
bool Scheduler::may_take_any(const NodeRecord& node, const std::vector<const PodShape*>& shapes) const {
  return std::ranges::any_of(shapes, [&](const PodShape* shape) {
    const auto bars = [&](const Taint& taint) {
      return barring_taint(shape->tolerations, {&taint, 1}) != nullptr;
    };
    // A Node does not report a resource that a DeviceClass serves.
    return (!shape->claims.empty() || allocations_.fits(node, shape->requests)) &&
           std::ranges::none_of(node.taints, bars);
  });
}

std::string Scheduler::reserved_node(const PodRecord& pod) const {
  if (const std::string* node = find_in(allocations_.assumed, pod.meta.uid)) return *node;
  if (pod.nominated_node.empty() || !server_.state().nodes.find(pod.nominated_node)) return "";
  const std::int32_t priority = shapes_.of(pod)->shape.priority;
  const auto is_victim = [&](const PodPtr& other) {
    return other->meta.deleted && shapes_.of(*other)->shape.priority < priority;
  };
  const NodePtr node = server_.state().nodes.find(pod.nominated_node);
  return node->conditions.is_true(condition::kReady) &&
                 std::ranges::any_of(server_.state().pods_on(pod.nominated_node), is_victim)
             ? pod.nominated_node
             : "";
}

Snapshot Scheduler::view(const HostTest& is_offered) const {
  Snapshot snapshot = take_snapshot(server_.state(), shapes_, {}, is_offered);
  Problem& problem = snapshot.problem;
  problem.daemons.clear();
  add_served_resources(problem);
  for (NodeIndex at = 0; at < snapshot.hosts.size(); ++at) {
    const NodeRecord& record = *snapshot.hosts[at].node;
    Node& node = problem.nodes[at];
    node.taints.assign(record.taints.begin(), record.taints.end());
    if (record.cordoned) node.taints.push_back({"node.kubernetes.io/unschedulable"});
    if (!node.ready) node.taints.push_back({"node.kubernetes.io/not-ready"});
    if (!node.initialized) node.labels.erase(label::kInitialized);
    node.deleting = false;
  }
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    const std::string reserved = problem.pods[pod].is_pending() ? reserved_node(*snapshot.pods[pod]) : "";
    if (const NodeIndex* node = reserved.empty() ? nullptr : find_in(snapshot.node_by_id, "node/" + reserved))
      problem.pods[pod].node = *node;
  }
  return snapshot;
}

void Scheduler::mark_unschedulable(const PodRecord& pod, const std::string& nominated_node) {
  PodRecord marked = *server_.state().pods.find(pod.meta.key());
  if (marked.unschedulable && marked.nominated_node == nominated_node) return;
  marked.unschedulable = true;
  marked.nominated_node = nominated_node;
  server_.write(std::move(marked));
}

void Scheduler::run() {
  next_try_ = clock_.now() + back_off(++tries_, 1s, 10s);
  std::vector<PodPtr> unbound = server_.state().pods_on("");
  std::erase_if(unbound, [this](const PodPtr& pod) {
    return !is_waiting(*pod) || !pod->spec->default_scheduler || !reserved_node(*pod).empty();
  });
  std::map<const PodSpec*, std::shared_ptr<const ResolvedPod>> by_spec;
  std::vector<const PodShape*> shapes;
  for (const PodPtr& pod : unbound) {
    if (const auto [at, is_new] = by_spec.try_emplace(pod->spec.get()); is_new)
      shapes.push_back(&(at->second = shapes_.of(*pod))->shape);
  }
  if (std::ranges::any_of(server_.state().nodes.all(),
                          [&](const NodePtr& node) { return may_take_any(*node, shapes); }))
    unbound = schedule(shapes);
  for (const PodPtr& pod : unbound) mark_unschedulable(*pod, "");
  preempt_for(std::move(unbound));
}

std::vector<PodPtr> Scheduler::schedule(const std::vector<const PodShape*>& shapes) {
  Snapshot snapshot =
      custom_plan ? view(nullptr) : view([&](const Host& host) { return may_take_any(*host.node, shapes); });
  std::vector<PodIndex> waiting;
  for (PodIndex pod = 0; pod < snapshot.pods.size(); ++pod) {
    const PodRecord& record = *snapshot.pods[pod];
    if (snapshot.problem.pods[pod].is_pending() && record.spec->default_scheduler &&
        !allocations_.assumed.contains(record.meta.uid))
      waiting.push_back(pod);
  }
  std::ranges::sort(waiting, {}, [&](PodIndex pod) { return snapshot.pods[pod]->meta.version; });
  std::ranges::stable_sort(waiting, std::greater(),
                           [&](PodIndex pod) { return snapshot.problem.shape_of(pod).priority; });
  if (const std::optional<Plan> plan = custom_plan ? custom_plan(snapshot) : std::nullopt)
    return follow(*plan, snapshot, waiting);
  const std::vector<NodeIndex> nodes =
      schedule_with_gangs(std::move(snapshot.problem), waiting, random_.next());
  std::vector<PodPtr> left;
  for (const PodIndex pod : waiting) {
    if (const NodeIndex node = nodes[pod]; node != kNone) {
      assume(*snapshot.pods[pod], snapshot.hosts[node].node->meta.name);
    } else {
      left.push_back(snapshot.pods[pod]);
    }
  }
  return left;
}

// A plan does not tell pods of one shape apart, so its places go to those that have waited longest.
std::vector<PodPtr> Scheduler::follow(const Plan& plan, const Snapshot& snapshot,
                                      const std::vector<PodIndex>& waiting) {
  std::map<ShapeIndex, std::deque<PodPtr>> queues;
  for (const PodIndex pod : waiting) queues[snapshot.problem.pods[pod].shape].push_back(snapshot.pods[pod]);
  const std::vector<NodeIndex> nodes = destinations(snapshot.problem, plan);
  for (const PodIndex pod : plan.placement_order) {
    std::deque<PodPtr>& queue = queues[snapshot.problem.pods[pod].shape];
    if (queue.empty()) continue;
    const auto card = std::ranges::lower_bound(plan.cards, pod, {}, &PodCard::pod);
    if (card != plan.cards.end() && card->pod == pod)
      allocations_.chosen_cards[queue.front()->meta.uid] = static_cast<Card>(card->card);
    assume(*queue.front(), snapshot.hosts[nodes[pod]].node->meta.name);
    queue.pop_front();
  }
  std::vector<PodPtr> left;
  for (const auto& [shape, queue] : queues) left.insert(left.end(), queue.begin(), queue.end());
  return left;
}

void Scheduler::assume(const PodRecord& pod, const std::string& node_name) {
  const ObjectRef ref = ObjectRef::to(Kind::kPod, pod.meta);
  const Duration delay = volumes_.provision(pod, node_name) + random_.within(timings_.scheduler_bind);
  if (delay == 0s) {
    server_.bind(ref, node_name);
    return;
  }
  allocations_.assumed[ref.uid] = node_name;
  clock_.after(delay, [this, ref, node_name] {
    if (allocations_.assumed.erase(ref.uid) > 0 && server_.state().nodes.find(node_name))
      server_.bind(ref, node_name);
    queue_.add("", 10ms);
  });
}

void Scheduler::preempt_for(std::vector<PodPtr> pods) {
  std::erase_if(pods, [this](const PodPtr& pod) {
    const auto resolved = shapes_.of(*pod);
    return !resolved->shape.may_preempt || !allocations_.has_pod_below(resolved->shape.priority);
  });
  if (pods.empty()) return;
  std::set<std::string_view> uids;
  for (const PodPtr& pod : pods) uids.insert(pod->meta.uid);
  const Snapshot snapshot = view(nullptr);
  std::map<std::int32_t, std::vector<PodIndex>, std::greater<>> by_priority;
  for (PodIndex pod = 0; pod < snapshot.pods.size(); ++pod) {
    if (uids.contains(snapshot.pods[pod]->meta.uid))
      by_priority[snapshot.problem.shape_of(pod).priority].push_back(pod);
  }
  for (const auto& [priority, equals] : by_priority) {
    const std::vector<Preemption> preemptions = find_preemptions(snapshot.problem, equals);
    for (const auto& [pod, node, victims] : preemptions) {
      mark_unschedulable(*snapshot.pods[pod], snapshot.hosts[node].node->meta.name);
      for (const PodIndex at : victims) {
        const PodRecord& victim = *snapshot.pods[at];
        if (victim.meta.deleted || victim.node.empty()) continue;
        if (on_preemption) on_preemption(*snapshot.pods[pod], victim);
        server_.remove(ObjectRef::to(Kind::kPod, victim.meta));
      }
    }
    // The snapshot is out of date, and the deletions bring another try.
    if (!preemptions.empty()) return;
  }
}

}  // namespace nodesmith::simulation
