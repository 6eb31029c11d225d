#include "simulation/allocations.hpp"

#include <algorithm>

namespace nodesmith::simulation {

Allocations::Allocations(const Cache& state, Shapes& shapes) : shapes_(shapes) {
  state.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const auto is_nominated = [](const PodRecord* pod) {
      return pod != nullptr && !pod->nominated_node.empty() ? 1 : 0;
    };
    nominated_ += is_nominated(after) - is_nominated(before);
    if (before != nullptr && after != nullptr && before->node == after->node && before->spec == after->spec &&
        before->is_finished() == after->is_finished())
      return;
    if (before != nullptr && (after == nullptr || !after->node.empty())) assumed.erase(before->meta.uid);
    count(before, -1);
    count(after, 1);
  });
}

void Allocations::count(const PodRecord* pod, int times) {
  if (pod == nullptr || pod->node.empty() || pod->is_finished()) return;
  const auto resolved = shapes_.of(*pod);
  Resources& used = used_[pod->node];
  add_to(used, resolved->shape.requests, times);
  if (used.get(resource::kPods) == 0) used_.erase(pod->node);
  priorities_[resolved->shape.priority] += times;
  if (priorities_[resolved->shape.priority] == 0) priorities_.erase(resolved->shape.priority);
}

bool Allocations::fits(const NodeRecord& node, const Resources& requests, Amount times) const {
  const Resources* used = find_in(used_, node.meta.name);
  return std::ranges::all_of(requests, [&](const auto& request) {
    return (times * request.second) + (used != nullptr ? used->get(request.first) : 0) <=
           node.allocatable.get(request.first);
  });
}

}  // namespace nodesmith::simulation
