#pragma once

#include <cstdint>
#include <vector>

#include "model/hashes.hpp"
#include "model/problem.hpp"

namespace nodesmith::solver {

// The pod shapes that have pods, and those of the daemons, with how many pods each has. Compiling works on
// these *entries*, so that its time depends on the shapes and not on the replicas.
struct Census {
  struct ShapeCount {
    const PodShape* shape = nullptr;
    ShapeIndex shape_index = kNone;  // None for a daemon.
    int pending = 0;
    int running = 0;  // Terminating ones too.
  };

  explicit Census(const Problem& problem);

  std::vector<ShapeCount> entries;  // The shapes with pending pods, then the other shapes, then the daemons.
  Index pending_entries = 0;
  Index first_daemon = 0;
  std::vector<Index> entry_of_shape;
  std::vector<PodIndex> running_pods;
  std::vector<int> replicas;  // By workload: its pods that are not terminating.
};

// Turns weights into penalties such that a heavier preference outweighs several lighter ones together.
class PenaltyScale {
 public:
  // Manifests give weights from 1 to 100. These follow the order in which Karpenter gives preferences up.
  static constexpr int kKeepApart = 0;
  static constexpr int kSoftSpread = 101;
  static constexpr int kPreferNoSchedule = 102;

  explicit PenaltyScale(const Census& census);
  [[nodiscard]] std::int64_t of(int weight) const;

 private:
  std::vector<std::int64_t> by_weight_;
};

}  // namespace nodesmith::solver
