#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "cluster/cache.hpp"
#include "model/tie_index.hpp"

namespace nodesmith {

// A pod as scheduling reads it, once its volumes, namespaces and workload are looked up.
struct ResolvedPod {
  PodShape shape;  // Its workload is in Shapes::workloads().
  std::optional<Workload> workload;
  bool volumes_are_bound = true;
};

// Finds a cache's pods by what scheduling reads of them, without a look at the others. It lists sets of
// replicas, which share a spec. One whose pods have all gone stays listed, but is left out of every answer.
class ReplicaIndex {
 public:
  using Replicas = Cache::Group<PodRecord>;

  explicit ReplicaIndex(const Cache& cache) : cache_(cache) {}

  [[nodiscard]] bool contains(const PodSpec* spec) const { return specs_.contains(spec); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  void add(const std::shared_ptr<const PodSpec>& spec, const std::shared_ptr<const ResolvedPod>& resolved);

  // The answers are valid until a pod changes.
  [[nodiscard]] std::vector<const Replicas*> of_workload(Index workload) const;  // By its number in Shapes.
  [[nodiscard]] std::vector<const Replicas*> of_daemon_sets() const { return alive(daemons_); }
  // Those that, from another node, can bear on where one of these pods may go.
  [[nodiscard]] std::vector<const Replicas*> tied_to(std::span<const PodShape* const> shapes) const;
  [[nodiscard]] std::int32_t lowest_priority() const;

 private:
  [[nodiscard]] std::vector<const Replicas*> alive(std::span<const Index> entries) const;

  const Cache& cache_;
  std::vector<std::pair<std::shared_ptr<const PodSpec>, std::shared_ptr<const ResolvedPod>>> entries_;
  std::unordered_set<const PodSpec*> specs_;

  std::map<std::int32_t, std::vector<Index>> by_priority_;
  TieIndex ties_;
  std::vector<Index> with_volumes_;
  std::vector<Index> daemons_;
};

}  // namespace nodesmith
