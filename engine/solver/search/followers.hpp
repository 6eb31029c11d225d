#pragma once

#include <unordered_map>
#include <vector>

#include "solver/search/chooser.hpp"

namespace nodesmith::solver {

// Which waiting classes have an affinity to which. A *follower* has the rule, and its *targets* count in the
// rule's tally. A class may be both.
class Followers {
 public:
  Followers(const Cluster& cluster, std::span<const Index> waiting_classes);

  [[nodiscard]] bool empty() const { return tallies_.empty(); }
  [[nodiscard]] bool is_followed(Index tally) const { return tallies_.contains(tally); }
  [[nodiscard]] const std::vector<Index>& targets_in(Index tally) const { return tallies_.at(tally).targets; }

  // One pod of the class, and its share of the waiting pods that must be on the node of such a pod, and of
  // those that must be with them. Empty if there are no such pods.
  [[nodiscard]] std::vector<ClassCount> sharing_node_with(Index pod_class) const;

 private:
  struct OfTally {
    std::vector<Index> targets;
    std::vector<Index> on_same_node;  // The followers by a hard rule on the hostname. Sorted.
  };

  void add_shares(const OfTally& tally, int target_pods, std::vector<ClassCount>& pods) const;

  const Cluster* cluster_;
  std::unordered_map<Index, OfTally> tallies_;
};

}  // namespace nodesmith::solver
