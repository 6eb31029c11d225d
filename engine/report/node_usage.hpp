#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith {

[[nodiscard]] const InstanceType& type_of(const Problem& problem, const Launch& launch);

// How many of the pods are real ones, and stand for no buffer.
[[nodiscard]] std::size_t count_real(const Problem& problem, std::span<const PodIndex> pods);

[[nodiscard]] std::vector<const Daemon*> daemons_on(const Problem& problem, const NewNode& node);

// Adds up what is asked of new nodes, matching the daemons once for all nodes that are alike.
class NodeUsage {
 public:
  explicit NodeUsage(const Problem& problem) : problem_(problem) {}

  // By the node's pods, its buffers and the daemons that will run on it.
  [[nodiscard]] Resources requested(const NewNode& node);

 private:
  const Problem& problem_;
  std::unordered_map<const Launch*, Resources> daemons_;
};

}  // namespace nodesmith
