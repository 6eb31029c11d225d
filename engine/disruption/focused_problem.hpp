#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/tie_index.hpp"
#include "solver/solve.hpp"

namespace nodesmith::disruption {

// Solves for the pods of a few nodes of a large cluster, in a time that follows the number of its nodes and
// not of its pods. The solver is shown each node's load as one pod, and beside it only the pods that some
// rule ties to those that leave. The plan is as valid for the whole problem as one made from all of it.
class FocusedProblem {
 public:
  struct MovingPod {
    PodIndex pod;
    ShapeIndex successor;
  };

  // `whole` has no pending pod, and must outlive it.
  explicit FocusedProblem(const Problem& whole);

  // `leaving` are pods of those nodes. It is of no more use once this has thrown.
  [[nodiscard]] Plan solve_without(std::span<const NodeIndex> nodes, std::vector<MovingPod> leaving,
                                   const SolveOptions& options, Shortcuts shortcuts);

 private:
  // Running pods of one shape that count in their nodes' loads.
  struct Replicas {
    ShapeIndex shape;
    std::vector<PodIndex> pods;
    std::shared_ptr<const PodShape> without_requests;  // Made when it is first needed.
  };

  void add_tied_pods(std::span<const PodShape* const> shapes, std::span<const MovingPod> leaving);

  const Problem& whole_;
  Problem problem_;
  std::size_t lasting_shapes_ = 0;  // The first so many of problem_ are there for every solve.
  std::size_t lasting_pods_ = 0;
  TieIndex ties_;
  std::vector<Replicas> replicas_;  // By number in ties_.
  std::vector<PodIndex> shown_;  // Daemons and pods with ports, volumes or shares of a GPU. They come first
                                 // in problem_, and the loads next.
};

}  // namespace nodesmith::disruption
