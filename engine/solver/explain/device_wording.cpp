#include "solver/explain/device_wording.hpp"

#include <algorithm>
#include "base/text.hpp"
#include "model/device_allocator.hpp"

namespace nodesmith::solver {
namespace {

std::string failure_on(const std::string& name, const DeviceSet* devices, const PodShape& shape) {
  if (devices == nullptr) return "";
  for (const ResourceClaim& claim : shape.claims) {
    for (const DeviceAlternatives& alternatives : claim.devices.requests) {
      for (const DeviceRequest& request : alternatives) {
        if (const DeviceSelection& selection = devices->select(request.selectors); selection.fails())
          return concat(" (on ", name, ", the selector ", selection.failure.message, ')');
      }
    }
  }
  return "";
}

}  // namespace

std::string describe_claims(const PodShape& shape) {
  std::vector<std::string> claims;
  for (const ResourceClaim& claim : shape.claims) {
    if (!claim.devices.requests.empty()) claims.push_back(describe(claim.devices));
  }
  return join(claims, ", and ");
}

std::string why_no_type_has_devices(const Problem& problem, const PodShape& shape) {
  std::vector<const InstanceType*> types;
  for (const NodePool& pool : problem.pools) {
    for (const InstanceType& type : pool.catalog->types) {
      if (!pool.requirements.overlaps(type.labels)) continue;
      if (DeviceAllocator(type).allocate(shape)) return "";
      if (type.devices) types.push_back(&type);
    }
  }
  for (const InstanceType* type : types) {
    if (const std::string failure = failure_on(type->name, type->devices.get(), shape); !failure.empty())
      return "no type of any NodePool is known to have that" + failure;
  }
  const auto has_class = [&](const DeviceRequest& request) {
    const std::vector<std::string> of_class(request.selectors.begin(),
                                            request.selectors.begin() + request.class_selectors);
    return std::ranges::any_of(
        types, [&](const InstanceType* type) { return !type->devices->select(of_class).devices.empty(); });
  };
  for (const ResourceClaim& claim : shape.claims) {
    for (const DeviceAlternatives& alternatives : claim.devices.requests) {
      if (std::ranges::any_of(alternatives, has_class)) continue;
      return concat("no type of any NodePool has a device of class ", alternatives.front().device_class,
                    " (the built-in types have only whole NVIDIA cards, and an instance-type file can "
                    "describe others)");
    }
  }
  return "no type of any NodePool has that";
}

std::string failing_selector_on_nodes(const Problem& problem, const PodShape& shape) {
  for (const Node& node : problem.nodes) {
    if (std::string failure = failure_on(node.name, node.devices.get(), shape); !failure.empty())
      return failure;
  }
  return "";
}

}  // namespace nodesmith::solver
