#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "cluster/shapes.hpp"
#include "model/gpu_shares.hpp"

namespace nodesmith::simulation {

// What the pods of each node request, kept up to date.
class Allocations {
 public:
  Allocations(const Cache& state, Shapes& shapes);

  // By uid: the pods for which kube-scheduler has chosen a node, and whose bind is yet to come. It counts
  // them there, and nobody else can know of them.
  std::map<std::string, std::string> assumed;

  std::map<std::string, Card>
      chosen_cards;  // By uid: what a policy has chosen for a pod that is to be bound.

  // For a pod that is being bound to its node, if it shares a GPU.
  [[nodiscard]] Card take_card(const PodRecord& pod);
  // Whether the pods on the node need more cards than it has.
  [[nodiscard]] bool lacks_cards(const NodeRecord& node) const;
  // Whether the node's bound pods leave room for `requests`. With `times` 0, whether they overcommit it in
  // one of those resources.
  [[nodiscard]] bool fits(const NodeRecord& node, const Resources& requests, Amount times = 1) const;
  [[nodiscard]] bool has_reservations() const { return !assumed.empty() || nominated_ > 0; }
  [[nodiscard]] bool has_pod_below(std::int32_t priority) const {
    return !priorities_.empty() && priorities_.begin()->first < priority;
  }

 private:
  void count(const PodRecord* pod, int times);

  [[nodiscard]] SharedCards cards_of(const std::string& node) const;

  const Cache& state_;
  Shapes& shapes_;
  int nominated_ = 0;                                // Pods.
  std::unordered_map<std::string, Resources> used_;  // By node.
  std::map<std::int32_t, int> priorities_;           // The number of bound pods of each.
};

}  // namespace nodesmith::simulation
