#include "simulation/gang_scheduling.hpp"

#include <algorithm>
#include <set>

#include "model/gangs.hpp"
#include "solver/scheduler_model.hpp"

namespace nodesmith::simulation {
namespace {

std::vector<NodeIndex> schedule_each(Problem problem, const std::vector<PodIndex>& waiting,
                                     std::uint64_t seed) {
  std::vector<NodeIndex> nodes(problem.pods.size(), kNone);
  SchedulerModel model(std::move(problem), seed);
  model.schedule_all(waiting);
  for (const PodIndex pod : waiting) nodes[pod] = model.node_of(pod);
  return nodes;
}

}  // namespace

std::vector<NodeIndex> schedule_with_gangs(Problem problem, std::vector<PodIndex> waiting,
                                           std::uint64_t seed) {
  std::vector<std::vector<PodIndex>> gangs = gangs_of(problem);
  if (gangs.empty()) return schedule_each(std::move(problem), waiting, seed);

  // A gang takes the turn of its first pod.
  std::vector<Index> turns(problem.pods.size(), kNone);
  for (Index at = 0; at < waiting.size(); ++at) turns[waiting[at]] = at;
  const auto turn_of = [&](PodIndex pod) { return turns[pod]; };
  for (std::vector<PodIndex>& gang : gangs) {
    std::erase_if(gang, [&](PodIndex pod) { return turns[pod] == kNone; });
    const Index first = gang.empty() ? kNone : turn_of(std::ranges::min(gang, {}, turn_of));
    for (const PodIndex pod : gang) turns[pod] = first;
  }
  std::erase(gangs, std::vector<PodIndex>());
  std::ranges::stable_sort(waiting, {}, turn_of);
  std::ranges::sort(gangs, {}, [&](const std::vector<PodIndex>& gang) { return turn_of(gang.front()); });

  while (true) {
    std::vector<NodeIndex> nodes = schedule_each(problem, waiting, seed);
    const auto is_left = [&](PodIndex pod) { return nodes[pod] == kNone; };
    const auto broken = std::ranges::find_if(gangs, [&](const std::vector<PodIndex>& gang) {
      return std::ranges::any_of(gang, is_left) && !std::ranges::all_of(gang, is_left);
    });
    if (broken == gangs.end()) return nodes;
    // Later gangs that look the same would fare no better.
    const auto look_of = [&](const std::vector<PodIndex>& gang) {
      return std::pair(problem.shape_of(gang.front()).workload, gang.size());
    };
    std::set<PodIndex> dropped(broken->begin(), broken->end());
    for (auto gang = broken; gang != gangs.end() && look_of(*broken).first != kNone; ++gang) {
      if (look_of(*gang) == look_of(*broken) && std::ranges::all_of(*gang, is_left))
        dropped.insert(gang->begin(), gang->end());
    }
    std::erase_if(waiting, [&](PodIndex pod) { return dropped.contains(pod); });
  }
}

}  // namespace nodesmith::simulation
