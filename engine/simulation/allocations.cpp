#include "simulation/allocations.hpp"

#include <algorithm>

namespace nodesmith::simulation {

Allocations::Allocations(const Cache& state, Shapes& shapes) : state_(state), shapes_(shapes) {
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

SharedCards Allocations::cards_of(const std::string& node) const {
  std::vector<CardShare> shares;
  for (const auto& pod : state_.pods_on(node)) {
    const Amount share = gpu_share_of(shapes_.of(*pod)->shape.requests);
    if (share > 0 && !pod->is_finished())
      shares.push_back({pod->card, static_cast<std::int16_t>(std::min(share, kWholeGpu))});
  }
  return SharedCards(std::move(shares));
}

Card Allocations::take_card(const PodRecord& pod) {
  if (const auto chosen = chosen_cards.extract(pod.meta.uid)) return chosen.mapped();
  const Amount share = gpu_share_of(shapes_.of(pod)->shape.requests);
  return share > 0 ? cards_of(pod.node).best_fit(share) : kAnyCard;
}

bool Allocations::lacks_cards(const NodeRecord& node) const {
  const Resources* used = find_in(used_, node.meta.name);
  return used != nullptr &&
         used->get(resource::kGpu) + cards_of(node.meta.name).in_use() > node.allocatable.get(resource::kGpu);
}

bool Allocations::fits(const NodeRecord& node, const Resources& requests, Amount times) const {
  const Resources* used = find_in(used_, node.meta.name);
  return std::ranges::all_of(requests, [&](const auto& request) {
    return (times * request.second) + (used != nullptr ? used->get(request.first) : 0) <=
           node.allocatable.get(request.first);
  });
}

}  // namespace nodesmith::simulation
