#include "solver/explain/device_wording.hpp"

#include "base/text.hpp"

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

std::string describe_failing_selector(const Problem& problem, const PodShape& shape, const NodePool* pool) {
  std::string text;
  if (pool == nullptr) {
    for (const Node& node : problem.nodes) {
      if (text.empty()) text = failure_on(node.name, node.devices.get(), shape);
    }
    return text;
  }
  for (const InstanceType& type : pool->catalog->types) {
    if (text.empty() && pool->requirements.overlaps(type.labels))
      text = failure_on(type.name, type.devices.get(), shape);
  }
  return text;
}

}  // namespace nodesmith::solver
