#include "simulation/scheduler.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "solver/scheduler_model.hpp"
#include "world/names.hpp"

namespace nodesmith::simulation {

using namespace std::chrono_literals;

Snapshot literal_snapshot(const Cache& state, Shapes& shapes, const HostTest& is_offered) {
  Snapshot snapshot = take_snapshot(state, shapes, {}, is_offered);
  snapshot.problem.daemons.clear();
  for (Index at = 0; at < snapshot.hosts.size(); ++at) {
    const NodeRecord& record = *snapshot.hosts[at].node;
    Node& node = snapshot.problem.nodes[at];
    node.taints.assign(record.taints.begin(), record.taints.end());
    if (record.cordoned) node.taints.push_back({"node.kubernetes.io/unschedulable"});
    if (!node.ready) node.taints.push_back({"node.kubernetes.io/not-ready"});
    node.deleting = false;
  }
  return snapshot;
}

Scheduler::Scheduler(ApiServer& server, Clock& clock, Chance& chance, Shapes& shapes)
    : server_(server),
      clock_(clock),
      chance_(chance),
      shapes_(shapes),
      queue_(clock, [this](const std::string&) { run(); }) {
  server.state().pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const auto counts = [](const PodRecord* pod) {
      return pod != nullptr && pod->node.empty() && pod->unschedulable ? 1 : 0;
    };
    unschedulable_ += counts(after) - counts(before);
    if (before == nullptr || after == nullptr || before->node != after->node || before->spec != after->spec ||
        before->is_finished() != after->is_finished()) {
      count(before, -1);
      count(after, 1);
    }
    if (before == nullptr && is_waiting(*after)) {
      tries_ = 0;
      queue_.add("", 10ms);
    } else if (after == nullptr || before == nullptr || before->node != after->node ||
               before->meta.deleted != after->meta.deleted) {
      retry_soon();
    }
  });
  server.state().nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (before == nullptr || after == nullptr || before->taints != after->taints ||
        before->conditions != after->conditions)
      retry_soon();
  });
  server.state().on_surroundings_change([this](Kind) { retry_soon(); });
}

// A pod that has failed backs off, as in kube-scheduler, from 1 s to 10 s.
void Scheduler::retry_soon() {
  if (unschedulable_ > 0) queue_.add_at("", std::max(next_try_, clock_.now() + 100ms));
}

void Scheduler::count(const PodRecord* pod, int times) {
  if (pod == nullptr || pod->node.empty() || pod->is_finished()) return;
  Resources& used = used_[pod->node];
  add_to(used, shapes_.of(*pod)->shape.requests, times);
  if (used.get(resource::kPods) == 0) used_.erase(pod->node);
}

// By room and taints alone, which spares most tries the look at the whole cluster.
bool Scheduler::may_take_any(const NodeRecord& node, const std::vector<const PodShape*>& shapes) const {
  const Resources* used = find_in(used_, node.meta.name);
  const auto fits = [&](const auto& request) {
    return request.second + (used != nullptr ? used->get(request.first) : 0) <=
           node.allocatable.get(request.first);
  };
  return std::ranges::any_of(shapes, [&](const PodShape* shape) {
    const auto bars = [&](const Taint& taint) {
      return barring_taint(shape->tolerations, {&taint, 1}) != nullptr;
    };
    return std::ranges::all_of(shape->requests, fits) && std::ranges::none_of(node.taints, bars);
  });
}

void Scheduler::mark_unschedulable(const PodRecord& pod) {
  if (pod.unschedulable) return;
  PodRecord marked = pod;
  marked.unschedulable = true;
  server_.write(std::move(marked));
}

void Scheduler::run() {
  next_try_ = clock_.now() + back_off(++tries_, 1s, 10s);
  std::vector<PodPtr> unbound = server_.state().pods_on("");
  std::erase_if(unbound,
                [](const PodPtr& pod) { return !is_waiting(*pod) || !pod->spec->default_scheduler; });
  std::set<const PodSpec*> specs;
  std::vector<const PodShape*> shapes;
  for (const PodPtr& pod : unbound) {
    if (specs.insert(pod->spec.get()).second) shapes.push_back(&shapes_.of(*pod)->shape);
  }
  if (shapes.empty() || std::ranges::none_of(server_.state().nodes.all(), [&](const NodePtr& node) {
        return may_take_any(*node, shapes);
      })) {
    for (const PodPtr& pod : unbound) mark_unschedulable(*pod);
    return;
  }
  Snapshot snapshot = literal_snapshot(server_.state(), shapes_,
                                       [&](const Host& host) { return may_take_any(*host.node, shapes); });
  std::vector<Index> waiting;
  for (Index pod = 0; pod < snapshot.pods.size(); ++pod) {
    if (snapshot.problem.pods[pod].is_pending() && snapshot.pods[pod]->spec->default_scheduler)
      waiting.push_back(pod);
  }
  std::ranges::sort(waiting, {}, [&](Index pod) { return snapshot.pods[pod]->meta.version; });
  std::ranges::stable_sort(waiting, std::greater(),
                           [&](Index pod) { return snapshot.problem.shape_of(pod).priority; });
  SchedulerModel model(std::move(snapshot.problem), chance_.next());
  model.schedule_all(waiting);
  for (const Index at : waiting) {
    const PodRecord& pod = *snapshot.pods[at];
    if (const Index node = model.node_of(at); node != kNone) {
      server_.bind(ObjectRef::to(Kind::kPod, pod.meta), snapshot.hosts[node].node->meta.name);
    } else {
      mark_unschedulable(pod);
    }
  }
}

}  // namespace nodesmith::simulation
