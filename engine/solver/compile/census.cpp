#include "solver/compile/census.hpp"

#include <algorithm>
#include <array>

namespace nodesmith::solver {

Census::Census(const Problem& problem)
    : entry_of_shape(problem.shapes.size(), kNone), replicas(problem.workloads.size()) {
  std::vector<ShapeCount> by_shape(problem.shapes.size());
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    if (pod.is_pending()) {
      ++by_shape[pod.shape].pending;
    } else {
      ++by_shape[pod.shape].running;
      running_pods.push_back(at);
      const Index workload = pod.terminating ? problem.shapes[pod.shape].workload : kNone;
      if (workload < replicas.size()) --replicas[workload];
    }
  }
  for (ShapeIndex shape = 0; shape < by_shape.size(); ++shape) {
    if (const Index workload = problem.shapes[shape].workload; workload < replicas.size())
      replicas[workload] += by_shape[shape].pending + by_shape[shape].running;
  }
  const auto add_shapes = [&](auto wanted) {
    for (ShapeIndex shape = 0; shape < by_shape.size(); ++shape) {
      if (!wanted(by_shape[shape])) continue;
      entry_of_shape[shape] = static_cast<Index>(entries.size());
      entries.push_back({&problem.shapes[shape], shape, by_shape[shape].pending, by_shape[shape].running});
    }
    return static_cast<Index>(entries.size());
  };
  pending_entries = add_shapes([](const ShapeCount& entry) { return entry.pending > 0; });
  first_daemon = add_shapes([](const ShapeCount& entry) { return entry.pending == 0 && entry.running > 0; });
  for (const Daemon& daemon : problem.daemons) entries.push_back({.shape = &daemon.shape});
}

PenaltyScale::PenaltyScale(const Census& census) {
  std::array<bool, kPreferNoSchedule + 1> used{};
  used[kKeepApart] = used[kSoftSpread] = used[kPreferNoSchedule] = true;
  const auto note = [&](const auto& terms) {
    for (const auto& term : terms) used.at(std::clamp(term.weight, 0, kPreferNoSchedule)) = true;
  };
  for (const Census::ShapeCount& entry : std::span(census.entries).first(census.pending_entries)) {
    note(entry.shape->preferred_terms);
    note(entry.shape->preferred_affinity);
    note(entry.shape->preferred_anti_affinity);
  }
  // The heaviest stays near 2^36, so that the penalties of millions of pods can be added.
  const auto levels = std::ranges::count(used, true);
  const std::int64_t growth_in_quarters = levels <= 12 ? 32 : (levels <= 36 ? 8 : 5);
  std::int64_t penalty = 1;
  for (const bool is_used : used) {
    by_weight_.push_back(penalty);
    if (is_used) penalty = std::max(penalty + 1, penalty * growth_in_quarters / 4);
  }
}

std::int64_t PenaltyScale::of(int weight) const {
  return by_weight_[std::clamp(weight, 0, kPreferNoSchedule)];
}

}  // namespace nodesmith::solver
