#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "disruption/blockers.hpp"
#include "disruption/focused_problem.hpp"
#include "disruption/move.hpp"
#include "disruption/parts.hpp"
#include "disruption/replicas.hpp"
#include "solver/solve.hpp"

namespace nodesmith::disruption {

// Says what is wrong with a move that is otherwise sound, or nothing.
using MoveBlocker = std::function<std::string(const Move&)>;

struct SimulatedMove {
  Move move;
  Blocker why_not;               // Empty: it may be made.
  std::vector<NodeIndex> stuck;  // Nodes with a pod that found no place.
  MovePart worthwhile;           // If it may not be made because of some of its parts: the others.
};

// Works out what removing some nodes would come to: it makes their pods pending, solves, and checks that each
// pod has a place and that the move pays. It reuses one copy of the problem, so it serves one thread, and is
// of no more use once it has thrown Interrupted.
class SchedulingSimulation {
 public:
  // `problem` has no pending pod, and `blockers` are of it. Pods go only to new nodes and those marked in
  // `receives`. For `joins_pools`, see Scope.
  SchedulingSimulation(Problem problem, const Blockers& blockers, const Options& options,
                       const std::vector<bool>& receives, MoveBlocker blocker, bool joins_pools);
  SchedulingSimulation(const SchedulingSimulation&) = delete;
  SchedulingSimulation& operator=(const SchedulingSimulation&) = delete;

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] double price_of(NodeIndex node) const {
    return problem_.nodes[node].price.value_or(0) + options_.solve.node_cost;
  }

  // Checks all but the caller's MoveBlocker, which is expensive: see settle().
  [[nodiscard]] SimulatedMove run(std::span<const NodeIndex> nodes, DisruptionReason reason);
  // What their pods would cost elsewhere at the least. Far quicker than run().
  [[nodiscard]] Appraisal appraise(std::span<const NodeIndex> nodes);
  // Asks the MoveBlocker. Looser packings are tried before the move is given up.
  [[nodiscard]] SimulatedMove settle(SimulatedMove outcome);
  // As run(), with full effort, or for so many seconds if they are above 0.
  [[nodiscard]] SimulatedMove run_longer(std::span<const NodeIndex> nodes, DisruptionReason reason,
                                         double seconds);

 private:
  [[nodiscard]] SimulatedMove run(std::span<const NodeIndex> nodes, DisruptionReason reason,
                                  const SolveOptions& solve);
  [[nodiscard]] Plan plan_without(std::span<const NodeIndex> nodes, const SolveOptions& solve);
  void set_removed(std::span<const NodeIndex> nodes, bool removed);
  void check_places(SimulatedMove& outcome) const;
  void check_savings(SimulatedMove& outcome) const;
  [[nodiscard]] std::string gpu_needed_by(PodIndex pod) const;  // Empty if any will do.
  [[nodiscard]] Blocker refusal_of(const Move& move) const;
  [[nodiscard]] Blocker price_blocker(const Move& move) const;
  [[nodiscard]] Blocker spot_blocker(Move& move) const;
  [[nodiscard]] Blocker balance_blocker(const Move& move) const;
  void drop_expensive_options(NewNode& node, double below) const;

  Problem problem_;
  const Blockers& blockers_;
  const Options& options_;
  Shortcuts shortcuts_;
  MoveBlocker blocker_;
  bool joins_pools_;
  // By pod: its successor's while it runs, and its own during a solve.
  std::vector<ShapeIndex> other_shapes_;
  std::optional<ReplicaSpread> replicas_;  // If they are to be kept apart.
  bool has_solved_ = false;                // For a few pods.
  std::optional<FocusedProblem> focused_;
};

}  // namespace nodesmith::disruption
