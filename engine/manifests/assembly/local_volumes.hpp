#pragma once

#include <string>
#include <vector>

#include "manifests/objects/inventory.hpp"

namespace nodesmith {

[[nodiscard]] bool can_bind(const VolumeObject& volume, const VolumeClaimSpec& spec);

// Free PersistentVolumes that are each on one node and can bind the same volume claims. kube-scheduler
// chooses a node first and then one of its volumes, so they are planned as an attach limit of their nodes.
struct LocalVolumes {
  std::string name;  // Stands for a driver.
  std::vector<std::string> volumes;
  SortedMap<Amount> by_hostname;

  [[nodiscard]] NodeTerms nodes() const;
};

// `free` are the free volumes of a class. Leaves out those of which only one node has the like.
[[nodiscard]] std::vector<LocalVolumes> group_local_volumes(const Inventory& inventory,
                                                            const std::string& class_name,
                                                            const std::vector<std::string>& free);

}  // namespace nodesmith
