#include "controller/state/filling.hpp"

#include <ranges>

namespace nodesmith::controller {

PodQueues::PodQueues(const Snapshot& snapshot, const std::vector<PodIndex>& pods) {
  for (const PodIndex pod : std::views::reverse(pods))
    pods_[snapshot.pods[pod]->replica_key()].push_back(pod);
}

PodIndex PodQueues::next(const Nomination& nomination) const {
  const auto* pods = find_in(pods_, nomination.key());
  return pods == nullptr || pods->empty() ? kNone : pods->back();
}

FilledNominations fill_nominations(Placer& placer, std::vector<UnfilledNomination> unfilled, PodQueues queues,
                                   const std::function<bool(const PodOnNode&)>& may_take) {
  FilledNominations filled;
  while (!unfilled.empty()) {
    const std::size_t before = filled.placed.size();
    for (UnfilledNomination& entry : unfilled) {
      while (entry.free > 0) {
        const PodOnNode placement{queues.next(*entry.nomination), entry.node};
        if (placement.pod == kNone) break;
        const Placer::Fit fit = placer.filter(placement.pod, placement.node).fit;
        if (fit == Placer::Fit::kNever) {
          filled.hopeless.push_back(entry);
          entry.free = 0;
        }
        if (fit != Placer::Fit::kNow || !may_take(placement)) break;
        placer.place(placement.pod, placement.node);
        queues.pop(*entry.nomination);
        filled.placed.push_back(placement);
        --entry.free;
      }
    }
    std::erase_if(unfilled, [&](const UnfilledNomination& entry) {
      return entry.free == 0 || queues.next(*entry.nomination) == kNone;
    });
    if (filled.placed.size() == before) break;
  }
  return filled;
}

}  // namespace nodesmith::controller
