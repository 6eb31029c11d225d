#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "solver/search/chooser.hpp"

namespace nodesmith::solver {

// Which waiting classes have an affinity to which. A *follower* has the rule, and its *targets* count in the
// rule's counter. A class may be both.
class Followers {
 public:
  Followers(const PlacementState& state, std::span<const ClassIndex> waiting_classes);

  [[nodiscard]] bool empty() const { return counters_.empty(); }
  [[nodiscard]] bool is_followed(CounterIndex counter) const { return counters_.contains(counter); }
  [[nodiscard]] const std::vector<ClassIndex>& targets_in(CounterIndex counter) const {
    return counters_.at(counter).targets;
  }

  // One pod of the class, and its share of the waiting pods that must be on the node of such a pod, and of
  // those that must be with them. Empty if there are no such pods.
  [[nodiscard]] std::vector<ClassCount> sharing_node_with(ClassIndex pod_class) const;

  // For a per-node counter: the existing nodes that hold a target, or the new ones, in the order in which
  // they got their first.
  [[nodiscard]] const std::vector<HostIndex>& hosts_in(CounterIndex counter, bool are_new) const {
    return counters_.at(counter).hosts[are_new ? 1 : 0];
  }
  // One of the new ones, and another each time.
  [[nodiscard]] HostIndex next_host_in(CounterIndex counter);
  // Call it before these pods are placed.
  void note_placement(ClassIndex pod_class, HostIndex host);

 private:
  struct OfCounter {
    std::array<std::vector<HostIndex>, 2> hosts;
    std::size_t turns = 0;
    std::vector<ClassIndex> targets;
    std::vector<ClassIndex> on_same_node;  // The followers by a hard rule on the hostname. Sorted.
  };

  void add_shares(const OfCounter& counter, int target_pods, std::vector<ClassCount>& pods) const;

  const PlacementState* state_;
  std::unordered_map<CounterIndex, OfCounter> counters_;
};

}  // namespace nodesmith::solver
