#include "simulation/preemption.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/applying.hpp"
#include "solver/placer.hpp"

namespace nodesmith::simulation {
namespace {

bool repels(const PodShape& shape, const PodShape& other) {
  const auto selects = [&](const AffinityTerm& term) {
    return term.selector.selects(other.namespace_name, other.labels);
  };
  const auto clashes = [&](const HostPort& port) {
    return std::ranges::any_of(other.host_ports,
                               [&](const HostPort& held) { return held.conflicts_with(port); });
  };
  return std::ranges::any_of(shape.anti_affinity, selects) || std::ranges::any_of(shape.host_ports, clashes);
}

// `lesser` are in the order in which they are given up.
std::vector<PodIndex> victims_for(const Problem& problem, const PodShape& shape, Resources free,
                                  const std::vector<PodIndex>& lesser) {
  std::vector<PodIndex> victims;
  for (const PodIndex pod : lesser) {
    const PodShape& other = problem.shape_of(pod);
    const auto is_short = [&](const auto& request) { return request.second > free.get(request.first); };
    if (std::ranges::none_of(shape.requests, is_short) && !repels(shape, other) && !repels(other, shape))
      continue;
    victims.push_back(pod);
    add_to(free, other.requests);
  }
  return victims;
}

}  // namespace

std::vector<Preemption> find_preemptions(const Problem& problem, const std::vector<PodIndex>& pods) {
  const std::int32_t priority = problem.shape_of(pods.front()).priority;
  const auto is_lesser = [&](PodIndex pod) {
    return !problem.pods[pod].is_pending() && problem.shape_of(pod).priority < priority;
  };
  std::vector<std::vector<PodIndex>> lesser(problem.nodes.size());
  std::vector<Resources> free;
  free.reserve(problem.nodes.size());
  for (const Node& node : problem.nodes) free.push_back(node.allocatable);
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    if (problem.pods[pod].is_pending()) continue;
    add_to(free[problem.pods[pod].node], problem.shape_of(pod).requests, -1);
    if (is_lesser(pod)) lesser[problem.pods[pod].node].push_back(pod);
  }
  for (std::vector<PodIndex>& of_node : lesser) {
    std::ranges::stable_sort(of_node, {}, [&](PodIndex pod) {
      return std::pair(!problem.pods[pod].terminating, problem.shape_of(pod).priority);
    });
  }

  Problem without = problem;
  narrow_to_kubernetes(without);
  const std::vector<PodIndex> kept = keep_pods(without, [&](PodIndex pod) { return !is_lesser(pod); });
  Placer placer(without, {.threads = 1});
  std::vector<Preemption> preemptions;
  for (const PodIndex pod : pods) {
    const auto there = static_cast<PodIndex>(std::ranges::lower_bound(kept, pod) - kept.begin());
    std::optional<Preemption> best;
    for (NodeIndex node = 0; node < lesser.size(); ++node) {
      if (lesser[node].empty() || placer.filter(there, node).fit != Placer::Fit::kNow) continue;
      std::vector<PodIndex> victims = victims_for(problem, problem.shape_of(pod), free[node], lesser[node]);
      if (!victims.empty() && (!best || victims.size() < best->victims.size()))
        best = Preemption{pod, node, std::move(victims)};
    }
    if (!best) continue;
    placer.place(there, best->node);
    add_to(free[best->node], problem.shape_of(pod).requests, -1);
    for (const PodIndex victim : best->victims) {
      add_to(free[best->node], problem.shape_of(victim).requests);
      std::erase(lesser[best->node], victim);
    }
    preemptions.push_back(std::move(*best));
  }
  return preemptions;
}

}  // namespace nodesmith::simulation
