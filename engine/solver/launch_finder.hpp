#pragma once

#include <memory>
#include <string>

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// Completes a new node of which a user has said only a part.
class LaunchFinder {
 public:
  // `problem` must outlive it.
  LaunchFinder(const Problem& problem, const SolveOptions& options);
  LaunchFinder(const LaunchFinder&) = delete;
  LaunchFinder& operator=(const LaunchFinder&) = delete;
  ~LaunchFinder();

  // Gives the node, which has its pods, the cheapest launch of that type with those labels, and its type
  // options. One that suits the pods comes first. `pool` may be none. Returns false if there is no launch.
  [[nodiscard]] bool complete(NewNode& node, Index pool, const std::string& type, const Labels& labels);

 private:
  struct KnownLaunches;
  std::unique_ptr<KnownLaunches> known_;
};

}  // namespace nodesmith
