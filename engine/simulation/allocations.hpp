#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "cluster/shapes.hpp"

namespace nodesmith::simulation {

// What the pods of each node request, kept up to date.
class Allocations {
 public:
  Allocations(const Cache& state, Shapes& shapes);

  // By uid: the pods for which kube-scheduler has chosen a node, and whose bind is yet to come. It counts
  // them there, and nobody else can know of them.
  std::map<std::string, std::string> assumed;

  // Whether the node's bound pods leave room for `requests`. With `times` 0, whether they overcommit it in
  // one of those resources.
  [[nodiscard]] bool fits(const NodeRecord& node, const Resources& requests, Amount times = 1) const;
  [[nodiscard]] bool has_reservations() const { return !assumed.empty() || nominated_ > 0; }
  [[nodiscard]] bool has_pod_below(std::int32_t priority) const {
    return !priorities_.empty() && priorities_.begin()->first < priority;
  }

 private:
  void count(const PodRecord* pod, int times);

  Shapes& shapes_;
  int nominated_ = 0;                                // Pods.
  std::unordered_map<std::string, Resources> used_;  // By node.
  std::map<std::int32_t, int> priorities_;           // The number of bound pods of each.
};

}  // namespace nodesmith::simulation
