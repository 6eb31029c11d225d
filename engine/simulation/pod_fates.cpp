#include "simulation/pod_fates.hpp"

#include <utility>

namespace nodesmith::simulation {

PodFates::PodFates(Simulation& simulation) : simulation_(simulation) {
  simulation.state().pods.on_change(
      [this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  simulation.server.on_eviction = [this,
                                   earlier = std::move(simulation.server.on_eviction)](const PodRecord& pod) {
    if (earlier) earlier(pod);
    end(pod, "evicted");
  };
  simulation.scheduler.on_preemption = [this](const PodRecord&, const PodRecord& victim) {
    end(victim, "preempted");
  };
}

void PodFates::end(const PodRecord& pod, std::string_view fate) {
  const auto open = open_.extract(pod.meta.uid);
  if (!open) return;
  fates_[open.mapped()].ended = seconds();
  fates_[open.mapped()].fate = fate;
}

void PodFates::on_pod(const PodRecord* before, const PodRecord* after) {
  const PodRecord& pod = after != nullptr ? *after : *before;
  if (pod.is_daemon()) return;
  if (before == nullptr) {
    open_[pod.meta.uid] = fates_.size();
    fates_.push_back(
        {.name = pod.meta.key(), .workload = pod.spec->owner_name, .created = seconds(), .fate = "pending"});
  }
  if (!pod.node.empty() && (before == nullptr || before->node.empty()) && open_.contains(pod.meta.uid)) {
    History::PodFate& fate = fates_[open_.at(pod.meta.uid)];
    fate.node = pod.node;
    fate.scheduled = seconds();
    fate.fate = "running";
  }
  if (pod.is_finished()) {
    end(pod, pod.phase == PodPhase::kSucceeded ? "completed" : "lost");
  } else if (after == nullptr || pod.meta.deleted) {
    const NodePtr node = simulation_.state().nodes.find(pod.node);
    end(pod, !pod.node.empty() && (!node || node->meta.deleted) ? "lost" : "deleted");
  }
}

}  // namespace nodesmith::simulation
