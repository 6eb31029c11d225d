#include "disruption/focused_problem.hpp"

#include <algorithm>
#include <utility>

#include "model/gpu_shares.hpp"

namespace nodesmith::disruption {

FocusedProblem::FocusedProblem(const Problem& whole) : whole_(whole) {
  const auto& [shapes, pods, workloads, daemons, nodes, pools, pdbs, eviction_terms, concentrations] = whole;
  problem_ = {.workloads = workloads,
              .daemons = daemons,
              .nodes = nodes,
              .pools = pools,
              .accepted_concentrations = concentrations};
  std::vector<Resources> loads(nodes.size());
  std::vector<Index> number_of(shapes.size(), kNone);
  std::vector<ShapeIndex> shown_as(shapes.size(), kNone);
  for (PodIndex at = 0; at < pods.size(); ++at) {
    const Pod& pod = pods[at];
    const PodShape& shape = shapes[pod.shape];
    if (pod.daemon || !shape.host_ports.empty() || !shape.volumes.empty() || shape.uses_devices() ||
        !shape.gang.empty() || gpu_share_of(shape.requests) > 0) {
      if (shown_as[pod.shape] == kNone) {
        shown_as[pod.shape] = problem_.shapes.next_index();
        problem_.shapes.share(shapes.pointer_to(pod.shape));
      }
      problem_.pods.emplace_back(pod).shape = shown_as[pod.shape];
      shown_.push_back(at);
      continue;
    }
    if (number_of[pod.shape] == kNone) {
      number_of[pod.shape] = ties_.add(shape);
      replicas_.push_back({pod.shape});
    }
    replicas_[number_of[pod.shape]].pods.push_back(at);
    add_to(loads[pod.node], shape.requests);
  }
  for (NodeIndex node = 0; node < loads.size(); ++node) {
    problem_.pods.push_back({.shape = problem_.shapes.next_index(), .node = node});
    // No selector names the empty namespace.
    problem_.shapes.push_back({.namespace_name = "", .requests = std::move(loads[node])});
  }
  lasting_shapes_ = problem_.shapes.size();
  lasting_pods_ = problem_.pods.size();
}

void FocusedProblem::add_tied_pods(std::span<const PodShape* const> shapes,
                                   std::span<const MovingPod> leaving) {
  for (const Index at : ties_.tied_to(shapes)) {
    Replicas& replicas = replicas_[at];
    if (!replicas.without_requests) {
      auto copy = std::make_shared<PodShape>(whole_.shapes[replicas.shape]);
      copy->requests = {};
      replicas.without_requests = std::move(copy);
    }
    for (const PodIndex pod : replicas.pods) {
      if (!std::ranges::binary_search(leaving, pod, {}, &MovingPod::pod))
        problem_.pods.emplace_back(whole_.pods[pod]).shape = problem_.shapes.next_index();
    }
    problem_.shapes.share(replicas.without_requests);
  }
}

Plan FocusedProblem::solve_without(std::span<const NodeIndex> nodes, std::vector<MovingPod> leaving,
                                   const SolveOptions& options, Shortcuts shortcuts) {
  problem_.shapes.keep_first(lasting_shapes_);
  problem_.pods.resize(lasting_pods_);
  std::ranges::sort(leaving, {}, &MovingPod::pod);
  std::vector<ShapeIndex> successors(leaving.size());
  std::ranges::transform(leaving, successors.begin(), &MovingPod::successor);
  std::ranges::sort(successors);
  successors.erase(std::unique(successors.begin(), successors.end()), successors.end());
  std::vector<const PodShape*> shapes;
  for (const ShapeIndex shape : successors) {
    shapes.push_back(&whole_.shapes[shape]);
    problem_.shapes.share(whole_.shapes.pointer_to(shape));
  }
  for (const auto& [pod, successor] : leaving) {
    Pod& pending = problem_.pods.emplace_back(whole_.pods[pod]);
    pending.shape =
        ShapeIndex(lasting_shapes_ + (std::ranges::lower_bound(successors, successor) - successors.begin()));
    pending.node = kNone;
  }
  add_tied_pods(shapes, leaving);

  // A pod that is always shown, and is now pending too, gives way to a second copy of its node's load.
  std::vector<std::pair<PodIndex, Pod>> hidden;
  for (const MovingPod& one : leaving) {
    const auto at = std::ranges::lower_bound(shown_, one.pod);
    if (at == shown_.end() || *at != one.pod) continue;
    const PodIndex own(at - shown_.begin());
    hidden.emplace_back(own, std::exchange(problem_.pods[own],
                                           problem_.pods[PodIndex(shown_.size() + problem_.pods[own].node)]));
  }
  for (const NodeIndex node : nodes) problem_.nodes[node].deleting = true;
  Plan plan = solve(problem_, options, shortcuts);
  for (const NodeIndex node : nodes) problem_.nodes[node].deleting = whole_.nodes[node].deleting;
  for (auto& [at, pod] : hidden) problem_.pods[at] = std::move(pod);

  const auto renumber = [&](std::vector<PodIndex>& pods) {
    for (PodIndex& pod : pods) pod = leaving[pod - lasting_pods_].pod;
  };
  renumber(plan.placement_order);
  for (NewNode& node : plan.new_nodes) renumber(node.pods);
  for (ExistingNodeUse& use : plan.existing_nodes) renumber(use.pods);
  for (UnschedulablePods& group : plan.unschedulable) renumber(group.pods);
  return plan;
}

}  // namespace nodesmith::disruption
