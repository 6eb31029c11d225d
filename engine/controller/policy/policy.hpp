#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/snapshot.hpp"
#include "disruption/search.hpp"

namespace nodesmith::controller {

// When a policy searches, and how much it takes on at once. With the defaults, it searches after every
// change.
struct Pacing {
  // After a change, searches are few and quick for so long.
  Duration calm{};
  // A cluster that stays as it is gets searched again at doubling intervals, for up to so long.
  Duration last_review{};
  // While pods are still landing, nodes look emptier than they will be. Some clusters never stop growing.
  Duration longest_wait_for_landing{};
  // A replacement is not replaced in turn for so long, unless it loses a pod.
  Duration grace{};
  // A move may take in this many nodes although the budget is smaller, and then empties them in turn.
  int nodes_in_turn = 0;
  // If above 0, it searches at least this often, whether or not anything has changed.
  Duration period{};
};

// The cluster once all that is under way is done. The snapshot's records have the ages of pods and nodes.
struct ClusterView {
  const Snapshot& snapshot;
  const disruption::Blockers& blockers;
  const disruption::Options& options;
};

// Where scale-downs should take their pods from.
struct EmptyingOrder {
  std::vector<std::string> nodes;  // By name, the first to go first. Empty: nothing is steered.
  std::size_t chosen = 0;          // New pods should keep off the first so many.
  double share_of_victims = 0;     // Of a ReplicaSet's pods: so many may go in its next scale-down.
};

// The choices that cost or save money. The reconcilers around it keep the rules, whatever it chooses, and
// drain as Settings::safeguards say.
class Policy {
 public:
  struct EarlierMove {
    std::size_t nodes = 0;
    const Plan& plan;
  };

  virtual ~Policy() = default;

  [[nodiscard]] virtual Pacing pacing() const = 0;
  // For the snapshot's pending pods.
  [[nodiscard]] virtual Plan provision(const Snapshot& snapshot, SolveOptions options,
                                       Shortcuts shortcuts) = 0;
  // The next move among the scope's candidates, of which there are some.
  [[nodiscard]] virtual disruption::Finding consolidate(const ClusterView& view, disruption::Scope scope) = 0;
  // The last word on a move that was found a moment ago. The candidates are those of its nodes that still
  // are.
  [[nodiscard]] virtual std::optional<disruption::Move> confirm(const ClusterView& view,
                                                                disruption::Scope scope,
                                                                const EarlierMove& earlier) = 0;
  // `nodes` could go once they are empty.
  [[nodiscard]] virtual EmptyingOrder order_for_emptying(const ClusterView& view,
                                                         std::vector<NodeIndex> nodes) = 0;
};

}  // namespace nodesmith::controller
