#include "manifests/objects/inventory.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "manifests/objects/shape_hash.hpp"

namespace nodesmith {
namespace {

constexpr std::array<std::string_view, 6> kWorkloadKinds{
    "Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Job", "DaemonSet"};

}  // namespace

std::string_view name_of(WorkloadKind kind) { return kWorkloadKinds.at(static_cast<std::size_t>(kind)); }

std::optional<WorkloadKind> workload_kind_named(std::string_view name) {
  const auto* at = std::ranges::find(kWorkloadKinds, name);
  if (at == kWorkloadKinds.end()) return std::nullopt;
  return static_cast<WorkloadKind>(at - kWorkloadKinds.begin());
}

const PodTemplate* Inventory::keep(PodTemplate pod) {
  std::uint64_t requests = 0;
  for (const ContainerRequests& container : pod.requests.containers) {
    for (const auto& [name, quantity] : container.requests) {
      requests = requests * 1'000'003 + static_cast<std::uint64_t>(quantity.thousandths());
    }
  }
  const std::uint64_t hash = rough_hash(pod.shape, requests);
  return &templates.emplace(hash, std::move(pod)).first->second;
}

std::string title_of(std::string_view kind, const ObjectName& name) {
  return concat(kind, ' ', name.namespace_name, name.namespace_name.empty() ? "" : "/", name.name);
}

SourceLocation Origin::location(std::string_view kind, const ObjectName& name, std::string field) const {
  return {*file, line, title_of(kind, name), std::move(field)};
}

}  // namespace nodesmith
