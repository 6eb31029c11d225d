#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "controller/state/successors.hpp"

namespace nodesmith::controller {

// How many replicas of each workload are Ready at one moment, and so which pods can be spared. It applies to
// every eviction that can wait, with or without a PodDisruptionBudget. Valid until the cache changes.
class Availability {
 public:
  Availability(Context& context, const Successors& successors) : context_(context), successors_(successors) {}

  // Why the pod must stay although nothing of ours is under way: its workload has others, and they are not
  // well. Otherwise empty.
  [[nodiscard]] std::string lasting_blocker(const PodRecord& pod);
  // Also while too many of its workload are starting. A budget, where there is one, sets that pace instead.
  [[nodiscard]] std::string blocker(const PodRecord& pod);
  void note_eviction(const PodRecord& pod);

 private:
  struct ReplicaCounts {
    int all = 0;
    int ready = 0;
    int ending = 0;    // Those of the Ready that are past eviction, and end with their node.
    int starting = 0;  // Those that are yet to be made again too.
  };

  [[nodiscard]] ReplicaCounts& replicas_of(const PodRecord& pod);
  [[nodiscard]] bool counts_as_ready(const PodRecord& pod);
  [[nodiscard]] bool keeps_its_pods(const NodePtr& node) const;

  Context& context_;
  const Successors& successors_;
  std::unordered_map<Index, ReplicaCounts> workloads_;   // By their numbers in Shapes.
  std::unordered_map<std::string, bool> lasting_nodes_;  // What keeps_its_pods() has said.
};

}  // namespace nodesmith::controller
