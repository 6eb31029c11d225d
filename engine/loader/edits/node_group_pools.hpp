#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "loader/load.hpp"
#include "manifests/objects/inventory.hpp"

// The NodePools that would replace a cluster's node groups. They keep each group's architecture, capacity
// type, taints, labels and special hardware, and are free in the type and the size.
namespace nodesmith {

// On a NodePool: the node groups that it stands for, with commas between them.
inline constexpr std::string_view kNodeGroupsAnnotation = "nodesmith.io/node-groups";

struct GroupPool {
  std::string name;
  std::vector<std::string> groups;      // Those that need the same share a pool.
  std::map<std::string, Labels> nodes;  // With the labels that each would have as a node of the pool.
  std::vector<std::string> manifests;   // The JSON of it and its NodeClass. None if the input has the pool.
  // If set, its provider would refuse it, since it has a label that pods select and only the cloud may set.
  bool is_refused = false;
};

struct GroupPools {
  std::vector<GroupPool> pools;
  std::vector<std::string> notes;  // What a user must know or do, in sentences.
};

// Nodes of no pool and no known group, but with a price, count as one group for each instance type. The
// problem must be editable.
[[nodiscard]] GroupPools infer_group_pools(const LoadedProblem& loaded);

// Gives the nodes their labels in a pool. What the cluster autoscaler must not touch there becomes
// do-not-disrupt.
void adopt_nodes(const ByName<Labels>& nodes, Inventory& objects);

}  // namespace nodesmith
