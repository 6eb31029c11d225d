#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "model/problem.hpp"

// A plan in figures, for tables and reports. The plan must be an answer to the problem that is given with it.
namespace nodesmith {

// What a plan buys and achieves. Buffers are not counted as pods.
struct Totals {
  std::size_t new_nodes = 0;
  std::size_t pods_on_new_nodes = 0;
  std::size_t existing_nodes = 0;  // That get a pod.
  std::size_t pods_on_existing_nodes = 0;
  std::size_t unschedulable = 0;
  std::size_t buffers_placed = 0;
  std::size_t buffers_unplaced = 0;
  double hourly_cost = 0;
  double lower_bound = 0;
  double node_cost = 0;
};

// The cheapest strategy against first fit, on one problem. Node costs count on both sides.
struct Comparison {
  Totals cheapest;
  Totals first_fit;

  [[nodiscard]] double hourly_saving() const;
  // Of first fit's cost; 0 if that is.
  [[nodiscard]] double saving_percent() const;
};

// The new nodes of one pool, type, zone and capacity type, added up.
struct NodeGroup {
  std::string pool;
  std::string instance_type;
  std::string zone;
  std::string capacity_type;
  std::size_t nodes = 0;
  std::size_t pods = 0;
  double hourly_cost = 0;
  bool price_is_estimate = false;
  // The share of the allocatable amount that is requested, for each resource that is.
  SortedMap<double> usage;
};

// The pods that stay pending for one reason.
struct ReasonGroup {
  std::string reason;
  bool buffers = false;
  std::size_t count = 0;
  std::vector<std::string> examples;  // The first few, as `namespace/name`.
};

// A plan at a glance.
struct Summary {
  Totals totals;
  std::vector<NodeGroup> groups;     // The most expensive first.
  SortedMap<double> usage;           // Over all new nodes.
  std::vector<ReasonGroup> reasons;  // Real pods before buffers, then the commonest first.
  // Workloads that the plan adds to and that have two or more placed replicas, running ones included; and
  // those among them that one node, or one zone, holds entirely.
  std::size_t replicated_workloads = 0;
  std::size_t workloads_on_one_node = 0;
  std::size_t workloads_in_one_zone = 0;
};

[[nodiscard]] Totals totals_of(const Problem& problem, const Plan& plan);
[[nodiscard]] Summary summarize(const Problem& problem, const Plan& plan);

}  // namespace nodesmith
