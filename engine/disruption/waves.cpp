#include "disruption/waves.hpp"

#include <algorithm>
#include <set>

#include "solver/placer.hpp"

namespace nodesmith::disruption {
namespace {

bool minds_other_pods(const PodShape& shape) {
  return !shape.spreads.empty() || !shape.affinity.empty() || !shape.anti_affinity.empty() ||
         !shape.host_ports.empty();
}

// How many pods no larger than `largest` a node can take and still have room for `request`.
Amount pods_absorbed(const Resources& free, const Resources& request, const Resources& largest) {
  Amount pods = kMostAmount;
  for (const auto& [name, amount] : request)
    pods = std::min(pods, (free.get(name) - amount) / std::max<Amount>(1, largest.get(name)));
  return std::max<Amount>(pods, 0);
}

}  // namespace

std::vector<Index> sure_of_a_place(const Problem& problem, const std::vector<Index>& open,
                                   std::vector<Index> wave, std::vector<Index> rivals) {
  const Placer placer(problem, {.threads = 1});
  const auto takes = [&](Index pod, Index node) { return placer.judge(pod, node).fit == Placer::Fit::kNow; };
  const auto has_no_place = [&](Index pod) {
    return std::ranges::none_of(open, [&](Index node) { return takes(pod, node); });
  };
  std::erase_if(rivals, has_no_place);
  // Replicas that mind each other go one at a time.
  std::set<Index> moving;
  for (const Index pod : rivals) moving.insert(problem.pods[pod].shape);
  const std::size_t asked = wave.size();
  std::erase_if(wave, [&](Index pod) {
    return has_no_place(pod) ||
           (!moving.insert(problem.pods[pod].shape).second && minds_other_pods(problem.shape_of(pod)));
  });
  if (wave.size() < asked) return wave;

  rivals.insert(rivals.end(), wave.begin(), wave.end());
  Resources largest;
  for (const Index pod : rivals) {
    for (const auto& [name, amount] : problem.shape_of(pod).requests)
      largest[name] = std::max(largest.get(name), amount);
  }
  std::vector<Resources> free(problem.nodes.size());
  for (const Index node : open) free[node] = problem.nodes[node].allocatable;
  for (const Pod& pod : problem.pods) {
    if (!pod.is_pending()) add_to(free[pod.node], problem.shapes[pod.shape].requests, -1);
  }
  // It has a place if there are too few others to spoil every node that would take it.
  const auto is_sure = [&](Index pod) {
    Amount others = std::ssize(rivals) - 1;
    for (const Index node : open) {
      if (others >= 0 && takes(pod, node))
        others -= 1 + pods_absorbed(free[node], problem.shape_of(pod).requests, largest);
    }
    return others < 0;
  };
  if (!std::ranges::all_of(wave, is_sure)) wave.resize(wave.size() / 2);
  return wave;
}

}  // namespace nodesmith::disruption
