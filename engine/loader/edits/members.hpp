#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "loader/loaded_objects.hpp"
#include "manifests/assembly/ownership.hpp"

// The objects that make up a workload, and how it is scaled.
namespace nodesmith {

struct MemberPod {
  const std::pair<const ObjectName, PodObject>* entry = nullptr;
  const WorkloadEntry* controller = nullptr;  // Null if it is not in the input.
};

struct WorkloadMembers {
  // One, unless the workload is a custom resource that manages ReplicaSets, or is not in the input.
  std::vector<const WorkloadEntry*> controllers;
  std::vector<MemberPod> pods;

  [[nodiscard]] std::int64_t replicas() const;
};

// Without DaemonSets. The result points into the inventory.
[[nodiscard]] std::map<Workload, WorkloadMembers> members_by_workload(const Inventory& inventory);

[[nodiscard]] inline bool goes_with_node(const PodObject& pod) {
  return pod.owner.kind == "DaemonSet" || pod.owner.kind == "Node";
}

// `objects` is a copy of the inventory that `members` points into.
void scale(const Workload& workload, const WorkloadMembers& members, std::int64_t replicas,
           Inventory& objects, EditRecord& edits);

}  // namespace nodesmith
