#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/sorted_map.hpp"
#include "controller/policy/policy_options.hpp"
#include "model/labels.hpp"

namespace nodesmith::simulation {

inline constexpr double kLongestSeconds = 100 * 366 * 86400.0;
inline constexpr double kMostSamples = 1e6;

// What happens to a cluster over time, and how its controller is set. Times are seconds from the start,
// events may be in any order, and those of one moment happen as listed. Names are `namespace/name`.
struct Scenario {
  struct Scaling {
    double seconds = 0;
    std::string workload;
    std::int64_t replicas = 0;
  };
  // A single pod that arrives and may depart. If it is evicted it is made again, as a Job's pod is.
  struct Visit {
    double arrives = 0;
    std::optional<double> departs;
    std::string name;
    std::string like;                 // A workload whose template it takes, if any.
    SortedMap<std::string> requests;  // Quantities, which replace the template's.
    std::optional<double>
        run_time;          // In place of `departs`: it is a job, which is done when it has run so long.
    bool resumes = false;  // An evicted job keeps what it has done.
  };
  // These two are of the offerings that have all the labels.
  struct Shortage {
    double start = 0;
    double end = 0;
    Labels labels;
  };
  struct PriceChange {
    double seconds = 0;
    Labels labels;
    double factor = 1;  // Of the catalog's price. It replaces that of any earlier change.
  };

  double duration = 3600;
  bool waits_for_jobs = false;  // It goes on past the duration while jobs make progress.
  std::uint64_t seed = 0;
  double sample_seconds = 60;
  bool karpenter_like = false;
  bool bind = true;
  controller::PolicyOptions policy;
  bool spot_to_spot = false;
  double boot_least = 30;  // From a launch until the node takes pods.
  double boot_most = 60;
  double interruptions_per_hour = 0;  // For each spot node.

  std::vector<Scaling> scalings;
  std::vector<Visit> visits;
  std::vector<Shortage> shortages;
  std::vector<PriceChange> price_changes;
};

// Lets another thread watch a simulation and stop it, which then throws Interrupted.
struct SimulationControl {
  std::atomic<bool> stop = false;
  std::atomic<double> seconds_done = 0;
  std::function<void()> poll;  // If set, it is called now and then on the simulation's thread, and may throw.
};

}  // namespace nodesmith::simulation
