#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nodesmith::simulation {

// Means over a span of time. Nodes are the machines that are paid for, and pods are all but daemons.
struct Levels {
  double hourly_cost = 0;
  double nodes = 0;
  double pods = 0;
  double pending_pods = 0;
  double cpu_utilisation = 0;  // Requests over allocatable.
  double memory_utilisation = 0;
};

// A simulation at one moment. The sums are from its start.
struct Observation {
  double seconds = 0;
  Levels levels;
  double total_cost = 0;
  double pending_pod_seconds = 0;
  std::int64_t evictions = 0;
  std::int64_t completed_jobs = 0;
};

// What a simulation came to.
struct History {
  struct Sample {
    double seconds = 0;  // The end of its span.
    Levels levels;
    std::int64_t evictions = 0;
  };
  struct Waits {
    double p50 = 0;
    double p90 = 0;
    double p99 = 0;
    double max = 0;
  };
  // A pod that could be given no node.
  struct Unschedulable {
    std::string pod;
    std::string reason;
    std::optional<double> departed;  // Seconds from the start; none if it still waits at the end.
  };

  // A pod with a run time. Times are seconds from the start.
  struct Job {
    std::string name;
    double arrived = 0;
    double run_time = 0;
    std::optional<double> started;  // For the first time.
    std::optional<double> completed;
    int evictions = 0;
    double lost_seconds = 0;  // Of running, which a restart has thrown away.
  };
  // A pod other than a daemon. The successor of an evicted one is another.
  struct PodFate {
    std::string name;
    std::string workload;
    std::string node;
    double created = 0;
    std::optional<double> scheduled;
    std::optional<double> ended;
    std::string_view fate;
  };

  bool karpenter_like = false;
  std::uint64_t seed = 0;
  double seconds = 0;
  double total_cost = 0;
  double final_hourly_cost = 0;
  Levels mean;
  std::int64_t pods_started = 0;
  Waits pending_seconds;  // Until a pod has a node, or is deleted without one, or the simulation ends.
  std::int64_t evictions = 0;
  std::int64_t steering_writes = 0;  // Of deletion costs to pods.
  std::int64_t interruptions = 0;
  std::int64_t nodes_launched = 0;
  std::int64_t peak_nodes = 0;
  std::vector<Sample> timeline;
  std::map<std::pair<std::string, std::string>, double> cost_by_workload;  // By namespace and name.
  double idle_cost = 0;
  std::vector<Unschedulable> unschedulable;  // By name.
  // Of the pods' time, weighted by their requests: the part in which they had a node, or one was on its way.
  double served_share = 1;
  std::vector<Job> jobs;  // These two are in the order of their coming.
  std::vector<PodFate> fates;
  double simulate_seconds = 0;
};

[[nodiscard]] History::Waits percentiles_of(std::vector<double> seconds);

// The simulation document, which has only sums of the jobs.
[[nodiscard]] std::string to_json(const History& history);
// The rows of `fates` and `jobs`.
[[nodiscard]] std::string rows_to_json(const History& history);

}  // namespace nodesmith::simulation
