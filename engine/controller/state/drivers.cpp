#include "controller/state/drivers.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "model/device_allocator.hpp"

namespace nodesmith::controller {

std::vector<std::string> drivers_for(const Problem& problem, const NewNode& planned,
                                     const Resources& listed) {
  const InstanceType& type =
      problem.pools[planned.launch->pool].catalog->types[planned.launch->instance_type];
  std::set<std::string> drivers;
  for (const PodIndex pod : planned.pods) {
    for (const auto& [name, claim] : problem.shape_of(pod).claims) {
      if (listed.contains(claim.extended_resource)) continue;
      DeviceAllocator node(type);
      node.allocate(std::vector{&claim});
      for (Index at = 0; at < node.devices().devices.size(); ++at) {
        if (node.is_taken(at)) drivers.insert(node.devices().devices[at].driver);
      }
    }
  }
  return {drivers.begin(), drivers.end()};
}

std::vector<std::string> awaited_drivers(const NodeClaimRecord& claim, const NodeRecord& node,
                                         Shapes& shapes) {
  std::vector<std::string> awaited;
  const std::string* asked = claim.meta.annotations.find(annotation::kRequestedDrivers);
  if (asked == nullptr) return awaited;
  const auto published = shapes.node_devices().devices_of(node.meta.name);
  for (const std::string_view driver : split(*asked, ',')) {
    if (!driver.empty() &&
        (!published || std::ranges::count(published->devices, driver, &Device::driver) == 0))
      awaited.emplace_back(driver);
  }
  return awaited;
}

NodeRecord with_served_resources(NodeRecord node, const Cache& cache, Shapes& shapes) {
  for (const auto& [name, device_class] : cache.other_objects().device_classes) {
    const std::string& resource = device_class.extended_resource;
    if (resource.empty() || node.allocatable.get(resource) > 0) continue;
    if (const auto devices = shapes.node_devices().devices_of(node.meta.name))
      node.capacity[resource] = node.allocatable[resource] =
          std::ssize(devices->select(device_class.selectors).devices);
  }
  return node;
}

}  // namespace nodesmith::controller
