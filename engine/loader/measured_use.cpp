#include "loader/measured_use.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace nodesmith {
namespace {

// By at most an eighth, so that a workload's replicas fall into few classes.
Amount rounded_up_use(Amount use) {
  const Amount step =
      std::max<Amount>(1, static_cast<Amount>(std::bit_floor(static_cast<std::uint64_t>(use)) / 8));
  return (use + step - 1) / step * step;
}

}  // namespace

void count_use(Problem& problem, const Inventory& objects, Notices& notices) {
  std::map<std::tuple<ShapeIndex, Amount, Amount>, ShapeIndex> raised_shapes;
  std::vector<std::string> raised_pods;
  for (PodIndex index = 0; index < problem.pods.size(); ++index) {
    Pod& pod = problem.pods[index];
    const auto* containers =
        find_in(objects.pod_metrics, ObjectName{problem.shape_of(index).namespace_name, pod.name});
    if (containers == nullptr || pod.daemon || pod.is_pending()) continue;
    Resources use;
    for (const auto& [name, amounts] : *containers) add_to(use, amounts);
    Resources requests = problem.shape_of(index).requests;
    for (const auto& [name, amount] : use) {
      if (amount > requests.get(name)) requests[name] = rounded_up_use(amount);
    }
    if (requests == problem.shape_of(index).requests) continue;
    const auto [known, is_new] =
        raised_shapes.try_emplace({pod.shape, requests.get(resource::kCpu), requests.get(resource::kMemory)},
                                  problem.shapes.next_index());
    if (is_new) {
      PodShape shape = problem.shape_of(index);
      shape.requests = std::move(requests);
      problem.shapes.push_back(std::move(shape));
    }
    pod.shape = known->second;
    raised_pods.push_back(problem.full_name(index));
  }
  if (raised_pods.empty()) return;
  notices.assume("pods that use more than they request", {},
                 concat("pods that use more than they request count with their use, so raise their requests "
                        "before you consolidate: ",
                        list_some(raised_pods, 3)));
}

}  // namespace nodesmith
