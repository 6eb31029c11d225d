#include "solver/explain/device_wording.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "model/device_allocator.hpp"

namespace nodesmith::solver {
namespace {

std::vector<const DeviceRequest*> requests_of(const PodShape& shape) {
  std::vector<const DeviceRequest*> requests;
  for (const ResourceClaim& claim : shape.claims) {
    for (const DeviceRequest& request : claim.devices.requests | std::views::join)
      requests.push_back(&request);
  }
  return requests;
}

// Of the first selector that gives no answer. Null if all do.
const Verdict* failure_on(const DeviceSet& devices, const PodShape& shape) {
  for (const DeviceRequest* request : requests_of(shape)) {
    if (const DeviceSelection& selection = devices.select(request->selectors); selection.fails())
      return &selection.failure;
  }
  return nullptr;
}

std::string describe_failure(const std::string& host, const Verdict& failure) {
  return concat(" (on ", host, ", the selector ", failure.message, ')');
}

// That one type's card is unknown explains nothing while the others give an answer.
std::string failure_among(const std::vector<const InstanceType*>& types, const PodShape& shape) {
  std::string unknown;
  std::size_t unknowns = 0;
  for (const InstanceType* type : types) {
    const Verdict* failure = failure_on(*type->devices, shape);
    if (failure == nullptr) continue;
    if (failure->outcome == Verdict::Outcome::kError) return describe_failure(type->name, *failure);
    if (unknowns++ == 0) unknown = describe_failure(type->name, *failure);
  }
  return 2 * unknowns > types.size() ? unknown : "";
}

std::string unknown_match_among(const std::vector<const InstanceType*>& types, const PodShape& shape) {
  for (const ResourceClaim& claim : shape.claims) {
    for (const std::string& name : claim.devices.matched_attributes) {
      const auto cannot_tell = [&](const InstanceType* type) {
        const DeviceAttribute* value = type->devices->devices.front().attributes.find(name);
        return value != nullptr && value->type == AttributeType::kUnknown;
      };
      if (std::ranges::any_of(types, cannot_tell))
        return concat(" (only a running node can tell ", name, ')');
    }
  }
  return "";
}

// The driver and the node labels spell them differently.
std::string products_among(const std::vector<const InstanceType*>& types, const PodShape& shape) {
  if (describe_claims(shape).find("productName") == std::string::npos) return "";
  std::set<std::string> products;
  for (const InstanceType* type : types) {
    const Device& device = type->devices->devices.front();
    const DeviceAttribute* name = device.attributes.find(device.driver + "/productName");
    if (name != nullptr && !name->text.empty()) products.insert(concat('\'', name->text, '\''));
  }
  if (products.empty()) return "";
  return concat(" (the known product names are ", join(std::vector(products.begin(), products.end()), ", "),
                ')');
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
      if (type.devices && !type.devices->devices.empty()) types.push_back(&type);
    }
  }
  for (const std::string& doubt : {failure_among(types, shape), unknown_match_among(types, shape)}) {
    if (!doubt.empty()) return "no type of any NodePool is known to have that" + doubt;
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
  return "no type of any NodePool has that" + products_among(types, shape);
}

std::string failing_selector_on_nodes(const Problem& problem, const PodShape& shape) {
  for (const Node& node : problem.nodes) {
    if (const Verdict* failure = node.devices ? failure_on(*node.devices, shape) : nullptr)
      return describe_failure(node.name, *failure);
  }
  return "";
}

}  // namespace nodesmith::solver
