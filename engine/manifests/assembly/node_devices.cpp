#include "manifests/assembly/node_devices.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace nodesmith {

void NodeDevices::update(const Inventory& inventory) {
  const ByName<OfNode> before = std::exchange(nodes_, {});
  // A driver replaces a pool slice by slice, under a higher generation.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const ResourceSliceObject*>> pools;
  for (const auto& [name, slice] : inventory.resource_slices) {
    if (slice.node.empty()) continue;
    auto& slices = pools[{slice.node, slice.pool}];
    if (!slices.empty() && slices.front()->generation < slice.generation) slices.clear();
    if (slices.empty() || slices.front()->generation == slice.generation) slices.push_back(&slice);
  }
  for (const auto& [pool, slices] : pools) {
    if (std::ssize(slices) < slices.front()->slices_in_pool) continue;
    for (const ResourceSliceObject* slice : slices) nodes_[slice->node].slices.push_back(slice->devices);
  }
  for (auto& [name, node] : nodes_) {
    if (const OfNode* known = find_in(before, name); known != nullptr && known->slices == node.slices) {
      node.devices = known->devices;
      continue;
    }
    DeviceList all;
    for (const auto& slice : node.slices) all.append(*slice);
    node.devices = std::make_shared<const DeviceSet>(std::move(all));
  }
  for (const auto& [name, claim] : inventory.resource_claims) {
    if (!claim.node.empty()) nodes_[claim.node].allocations.push_back(claim.allocation);
  }
}

std::shared_ptr<const DeviceSet> NodeDevices::devices_of(const std::string& node) const {
  const OfNode* known = find_in(nodes_, node);
  return known != nullptr ? known->devices : nullptr;
}

void NodeDevices::add_to(Node& node) const {
  if (const OfNode* known = find_in(nodes_, node.name)) {
    node.devices = known->devices;
    node.allocations = known->allocations;
  }
}

}  // namespace nodesmith
