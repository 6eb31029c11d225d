#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/cost_share.hpp"
#include "model/gpus.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

// Who pays for what: every node with its price, split among the workloads on it in proportion to their
// weighted requests (model/cost_share.hpp).
namespace nodesmith {

// One workload's pods on one node.
struct WorkloadShare {
  Index workload = kNone;  // In FleetReport::workloads.
  std::size_t pods = 0;
  double share = 0;  // Of the node's price. A node's shares add up to 1 at most, and the rest is idle.
};

struct FleetNode {
  std::string name;
  std::string pool;  // Empty if unmanaged.
  std::string instance_type;
  std::string zone;
  std::string capacity_type;
  bool is_new = false;
  std::optional<double> price;
  bool price_is_estimate = false;
  std::size_t pods = 0;  // Without daemons and buffers.
  Size allocatable;
  Size requested;                     // With them.
  std::vector<WorkloadShare> shares;  // The largest share first.
  Gpu gpu;                            // As its driver reports it.
};

// Every node once a plan is carried out, and who uses it.
struct FleetReport {
  // Pods of no workload count as one workload in each namespace, with neither kind nor name.
  std::vector<Workload> workloads;
  std::vector<FleetNode> nodes;  // The problem's in their order, then the plan's.
};

// With an empty plan, the cluster as it is.
[[nodiscard]] FleetReport fleet_of(const Problem& problem, const Plan& plan);

}  // namespace nodesmith
