#include "solver/scheduler_model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

// The constants are those of kube-scheduler's default profile:
// kubernetes.io/docs/reference/scheduling/config.
namespace nodesmith {
namespace {

// What the least-allocated score assumes of a pod that asks for nothing.
constexpr Amount kUsualCpu = 100;
constexpr Amount kUsualMemory = Amount{200} << 20;
constexpr double kPreferenceWeight = 2;
constexpr double kSpreadWeight = 2;
// Each default spread constraint adds its maxSkew, 3 by node and 5 by zone, less one.
constexpr double kSpreadAllowance = 2 + 4;

Problem narrowed(Problem problem) {
  narrow_to_kubernetes(problem);
  return problem;
}

// In a large cluster it stops looking once it has found this many nodes.
std::size_t nodes_to_find(std::size_t nodes) {
  const double percent = std::max(5.0, 50 - (static_cast<double>(nodes) / 125));
  return std::max<std::size_t>(100, static_cast<std::size_t>(static_cast<double>(nodes) * percent / 100));
}

std::uint64_t key_of(Index workload, std::size_t place) { return (std::uint64_t{workload} << 32U) | place; }

}  // namespace

SchedulerModel::SchedulerModel(Problem problem, std::uint64_t seed)
    : problem_(narrowed(std::move(problem))),
      placer_(problem_, {.threads = 1}),
      random_(seed),
      node_of_(problem_.pods.size(), kNone) {
  std::map<std::string, Index> zones;
  for (const Node& node : problem_.nodes) {
    hosts_.push_back({.zone = zones.try_emplace(node.labels.get(label::kZone), zones.size()).first->second,
                      .cpu = std::max(1.0, static_cast<double>(node.allocatable.get(resource::kCpu))),
                      .memory = std::max(1.0, static_cast<double>(node.allocatable.get(resource::kMemory)))});
  }
  zones_ = static_cast<Index>(zones.size());
  for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod) {
    if (!problem_.pods[pod].is_pending()) count(pod, problem_.pods[pod].node);
  }
}

void SchedulerModel::count(PodIndex pod, NodeIndex node) {
  const PodShape& shape = problem_.shape_of(pod);
  NodeAllocation& host = hosts_[node];
  node_of_[pod] = node;
  host.used_cpu += static_cast<double>(shape.requests.get(resource::kCpu, kUsualCpu));
  host.used_memory += static_cast<double>(shape.requests.get(resource::kMemory, kUsualMemory));
  if (shape.workload == kNone || !shape.spreads.empty() || problem_.pods[pod].terminating) return;
  ++replicas_[key_of(shape.workload, node)];
  ++replicas_[key_of(shape.workload, hosts_.size() + host.zone)];
}

std::vector<SchedulerModel::FeasibleNode> SchedulerModel::feasible_nodes(PodIndex pod) {
  std::vector<FeasibleNode> candidates;
  const std::size_t enough = nodes_to_find(hosts_.size());
  for (std::size_t seen = 0; seen < hosts_.size() && candidates.size() < enough; ++seen) {
    const NodeIndex node = next_start_;
    next_start_ = static_cast<NodeIndex>((node + 1) % hosts_.size());
    if (!hosts_[node].open) continue;
    const Placer::Answer answer = placer_.filter(pod, node);
    if (answer.fit == Placer::Fit::kNow) candidates.push_back({node, static_cast<double>(answer.penalty)});
  }
  return candidates;
}

// A pod with no spread constraint of its own is softly spread from its workload, by node and by zone.
void SchedulerModel::add_crowding(const PodShape& shape, std::span<FeasibleNode> candidates) const {
  if (shape.workload == kNone || !shape.spreads.empty()) return;
  const auto replicas_at = [&](std::size_t place) {
    const auto at = replicas_.find(key_of(shape.workload, place));
    return at != replicas_.end() ? at->second : 0;
  };
  const double by_node = std::log(static_cast<double>(candidates.size()) + 2);
  const double by_zone = std::log(zones_ + 2.0);
  for (FeasibleNode& candidate : candidates) {
    candidate.crowding = (replicas_at(candidate.node) * by_node) +
                         (replicas_at(hosts_.size() + hosts_[candidate.node].zone) * by_zone) +
                         kSpreadAllowance;
  }
}

NodeIndex SchedulerModel::schedule(PodIndex pod) {
  std::vector<FeasibleNode> candidates = feasible_nodes(pod);
  if (candidates.empty()) return kNone;
  const PodShape& shape = problem_.shape_of(pod);
  add_crowding(shape, candidates);
  const double most_penalty = std::max(1.0, std::ranges::max(candidates, {}, &FeasibleNode::penalty).penalty);
  const double most_crowding =
      std::max(1.0, std::ranges::max(candidates, {}, &FeasibleNode::crowding).crowding);
  const auto cpu = static_cast<double>(shape.requests.get(resource::kCpu, kUsualCpu));
  const auto memory = static_cast<double>(shape.requests.get(resource::kMemory, kUsualMemory));

  NodeIndex best = kNone;
  double best_score = 0;
  std::size_t ties = 0;
  for (const auto& [node, penalty, crowding] : candidates) {
    const NodeAllocation& host = hosts_[node];
    const double cpu_share = std::min(1.0, (host.used_cpu + cpu) / host.cpu);
    const double memory_share = std::min(1.0, (host.used_memory + memory) / host.memory);
    const double score = std::floor(50 * (2 - cpu_share - memory_share)) +
                         std::floor(100 - (50 * std::abs(cpu_share - memory_share))) -
                         (kPreferenceWeight * std::floor(100 * penalty / most_penalty)) -
                         (kSpreadWeight * std::floor(100 * crowding / most_crowding));
    if (best == kNone || score > best_score) std::tie(best_score, ties) = std::pair(score, 0);
    if (score == best_score && random_.below(++ties) == 0) best = node;
  }
  placer_.place(pod, best);
  count(pod, best);
  return best;
}

std::vector<PodIndex> SchedulerModel::schedule_all(std::vector<PodIndex> pods) {
  for (std::size_t before = 0; before != pods.size();) {
    before = pods.size();
    std::erase_if(pods, [&](PodIndex pod) { return schedule(pod) != kNone; });
  }
  return pods;
}

}  // namespace nodesmith
