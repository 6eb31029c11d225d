#pragma once

#include <functional>
#include <vector>

#include "controller/state/nominations.hpp"
#include "solver/placer.hpp"

// Hands a snapshot's pending pods out to the nominations that they could fill.
namespace nodesmith::controller {

class PodQueues {
 public:
  // Takes the pods in this order.
  PodQueues(const Snapshot& snapshot, const std::vector<PodIndex>& pods);

  [[nodiscard]] PodIndex next(const Nomination& nomination) const;  // kNone if there is none.
  void pop(const Nomination& nomination) { pods_[nomination.key()].pop_back(); }

 private:
  std::unordered_map<ReplicaKey, std::vector<PodIndex>> pods_;  // The next is last.
};

struct PodOnNode {
  PodIndex pod = kNone;
  NodeIndex node = kNone;
};

struct FilledNominations {
  std::vector<PodOnNode> placed;
  std::vector<UnfilledNomination> hopeless;  // Their node can never take their pod.
};

// By turn, and again until the rules allow no more. `may_take` has the last word.
[[nodiscard]] FilledNominations fill_nominations(Placer& placer, std::vector<UnfilledNomination> unfilled,
                                                 PodQueues queues,
                                                 const std::function<bool(const PodOnNode&)>& may_take);

}  // namespace nodesmith::controller
