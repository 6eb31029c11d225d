#include "cluster/replica_index.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

namespace nodesmith {

void ReplicaIndex::add(const std::shared_ptr<const PodSpec>& spec,
                       const std::shared_ptr<const ResolvedPod>& resolved) {
  const PodShape& shape = resolved->shape;
  const Index at = ties_.add(shape);
  entries_.emplace_back(spec, resolved);
  specs_.insert(spec.get());
  by_priority_[shape.priority].push_back(at);
  if (!spec->pod.volumes.empty() || !shape.volumes.empty()) with_volumes_.push_back(at);
  if (spec->owner_kind == "DaemonSet") daemons_.push_back(at);
}

std::vector<const ReplicaIndex::Replicas*> ReplicaIndex::alive(std::span<const Index> entries) const {
  std::vector<const Replicas*> found;
  for (const Index at : entries) {
    if (const Replicas* replicas = cache_.pods_with(entries_[at].first.get())) found.push_back(replicas);
  }
  return found;
}

std::vector<const ReplicaIndex::Replicas*> ReplicaIndex::of_workload(Index workload) const {
  return alive(ties_.of_workload(workload));
}

std::vector<const ReplicaIndex::Replicas*> ReplicaIndex::tied_to(
    std::span<const PodShape* const> shapes) const {
  std::vector<Index> tied = ties_.tied_to(shapes);
  // Replicas may differ in their volume claims, so any that has one may share it.
  if (std::ranges::all_of(shapes, [](const PodShape* shape) { return shape->volumes.empty(); }))
    return alive(tied);
  std::vector<Index> both;
  std::ranges::set_union(tied, with_volumes_, std::back_inserter(both));
  return alive(both);
}

std::int32_t ReplicaIndex::lowest_priority() const {
  for (const auto& [priority, entries] : by_priority_) {
    if (std::ranges::any_of(entries,
                            [&](Index at) { return cache_.pods_with(entries_[at].first.get()) != nullptr; }))
      return priority;
  }
  return std::numeric_limits<std::int32_t>::max();
}

}  // namespace nodesmith
