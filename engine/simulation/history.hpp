#pragma once

#include <cstdint>
#include <map>
#include <string>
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

// What a replay came to.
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

  bool karpenter_like = false;
  std::uint64_t seed = 0;
  double seconds = 0;
  double total_cost = 0;
  double final_hourly_cost = 0;
  Levels mean;
  std::int64_t pods_started = 0;
  Waits pending_seconds;  // Until a pod has a node, or is deleted without one, or the replay ends.
  std::int64_t evictions = 0;
  std::int64_t interruptions = 0;
  std::int64_t nodes_launched = 0;
  std::int64_t peak_nodes = 0;
  std::vector<Sample> timeline;
  std::map<std::pair<std::string, std::string>, double> cost_by_workload;  // By namespace and name.
  double idle_cost = 0;
  std::vector<std::pair<std::string, std::string>> unschedulable;  // At the end: each pod, and why.
  double simulate_seconds = 0;
};

[[nodiscard]] std::string to_json(const History& history);

}  // namespace nodesmith::simulation
