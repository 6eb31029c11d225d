#pragma once

#include <memory>
#include <string>
#include <vector>

#include "manifests/objects/inventory.hpp"

namespace nodesmith {

// What ResourceSlices and allocated ResourceClaims say of each node.
class NodeDevices {
 public:
  // Reads them again. A node whose slices are the same keeps its DeviceSet, and so what that remembers.
  void update(const Inventory& inventory);

  // Those of its pools that are complete. Null if there are none.
  [[nodiscard]] std::shared_ptr<const DeviceSet> devices_of(const std::string& node) const;
  void add_to(Node& node) const;

 private:
  struct OfNode {
    std::vector<std::shared_ptr<const DeviceSet>> slices;
    std::shared_ptr<const DeviceSet> devices;
    std::vector<DeviceAllocation> allocations;
  };

  ByName<OfNode> nodes_;
};

}  // namespace nodesmith
