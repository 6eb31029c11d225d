#pragma once

#include <cstdint>
#include <memory>

#include "model/options.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// The solver's feasibility check, for a caller who chooses among the problem's nodes by itself: ask filter(),
// then place(). It launches no node, and each placed pod counts in the later answers.
class Placer {
 public:
  enum class Fit : std::uint8_t {
    kNow,
    kNotYet,  // A rule between pods refuses, so placing or removing others may help.
    kNever,   // The node lacks the resources or the labels, or has a taint.
  };
  struct Answer {
    Fit fit = Fit::kNever;
    std::int64_t penalty = 0;  // Of the preferences that would not be met.
  };

  // `problem` must outlive it. It reads the pods' nodes and the nodes' labels only here.
  explicit Placer(const Problem& problem, const SolveOptions& options = {});
  Placer(const Placer&) = delete;
  Placer& operator=(const Placer&) = delete;
  ~Placer();

  // For a pending pod that is not placed yet.
  [[nodiscard]] Answer filter(PodIndex pod, NodeIndex node) const;
  // filter() must have answered kNow.
  void place(PodIndex pod, NodeIndex node);
  // Says that the pod is there now, whatever the rules. For a node that will get no pod.
  void occupy(PodIndex pod, NodeIndex node) { place(pod, node); }
  // Takes back either.
  void remove(PodIndex pod, NodeIndex node);
  // The node, which holds no pending pod, is gone. Returns false if that may change an answer, so that only a
  // new Placer can give it.
  [[nodiscard]] bool remove_node(NodeIndex node);

 private:
  struct Internals;
  std::unique_ptr<Internals> internals_;
};

// Drops what kube-scheduler knows nothing of: nodes that could be launched, and ratios.
void narrow_to_kubernetes(Problem& problem);

}  // namespace nodesmith
