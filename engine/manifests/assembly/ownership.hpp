#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "manifests/objects/inventory.hpp"

namespace nodesmith {

using WorkloadEntry = std::pair<const WorkloadKey, WorkloadObject>;

// The selector that default spread constraints take from a pod's controller, if any.
[[nodiscard]] const Requirements* spread_selector_of(const WorkloadEntry* controller);

// Finds the workload of each pod: by owner references where they lead to one, and otherwise by selectors.
// It points into the inventory, whose workloads must not change while it lives.
class Ownership {
 public:
  struct Membership {
    const WorkloadEntry* controller = nullptr;  // The object of the input that counts the pod as a replica.
    std::optional<Workload> workload;           // Known even where that object is not in the input.
  };

  explicit Ownership(const Inventory& inventory);

  [[nodiscard]] Membership membership_of(const PodObject& pod) const;
  // The Deployment of the input that manages this ReplicaSet, or null.
  [[nodiscard]] const WorkloadEntry* manager_of(const WorkloadEntry& entry) const;
  [[nodiscard]] static Workload workload_of(const WorkloadEntry& entry);

 private:
  [[nodiscard]] const WorkloadEntry* named(const std::string& namespace_name, const Owner& owner) const;
  [[nodiscard]] const WorkloadEntry* selecting(const PodObject& pod) const;

  const Inventory& inventory_;
  // By namespace and by one label, key and value, that the selector insists on; both empty if it has none.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>,
           std::vector<const WorkloadEntry*>>
      by_label_;
};

}  // namespace nodesmith
