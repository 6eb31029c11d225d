#include "model/served_resources.hpp"

#include <algorithm>
#include <map>

namespace nodesmith {
namespace {

using ServedClaims = std::map<std::string_view, const DeviceClaim*>;

// `host` is a node or a type.
Resources lacking_on(const auto& host, const ServedClaims& served) {
  Resources lacking;
  for (const auto& [name, claim] : served) {
    const Amount amount = host.allocatable.get(name) == 0 ? served_amount(*claim, host.devices.get()) : 0;
    if (amount > 0) lacking[name] = amount;
  }
  return lacking;
}

void add_lacking(auto& host, const ServedClaims& served) {
  for (const auto& [name, amount] : lacking_on(host, served))
    host.capacity[name] = host.allocatable[name] = amount;
}

}  // namespace

void expect_devices(Node& node, const std::shared_ptr<const DeviceSet>& of_type) {
  if (!node.devices || !of_type) {
    if (of_type) node.devices = of_type;
    return;
  }
  DeviceList expected = *of_type;
  std::erase_if(expected.devices, [&](const Device& device) {
    return std::ranges::count(node.devices->devices, device.driver, &Device::driver) > 0;
  });
  if (expected.devices.empty()) return;
  expected.append(*node.devices);
  node.devices = std::make_shared<const DeviceSet>(std::move(expected));
}

Amount served_amount(const DeviceClaim& claim, const DeviceSet* devices) {
  if (devices == nullptr) return 0;
  const DeviceSelection& selection = devices->select(claim.requests.front().front().selectors);
  return selection.fails() ? 0 : std::ssize(selection.devices);
}

void add_served_resources(Problem& problem) {
  ServedClaims served;
  for (const PodShape& shape : problem.shapes) {
    for (const auto& [name, claim] : shape.claims) {
      if (!claim.extended_resource.empty()) served.emplace(claim.extended_resource, &claim);
    }
  }
  if (served.empty()) return;
  for (Node& node : problem.nodes) add_lacking(node, served);
  const auto lacks_any = [&](const InstanceType& type) { return !lacking_on(type, served).empty(); };
  std::map<std::shared_ptr<const Catalog>, std::shared_ptr<Catalog>> copies;
  for (NodePool& pool : problem.pools) {
    if (std::ranges::none_of(pool.catalog->types, lacks_any)) continue;
    std::shared_ptr<Catalog>& copy = copies[pool.catalog];
    if (!copy) {
      copy = std::make_shared<Catalog>(*pool.catalog);
      for (InstanceType& type : copy->types) add_lacking(type, served);
    }
    pool.catalog = copy;
  }
}

}  // namespace nodesmith
