#include "cluster/kinds.hpp"

#include <array>

#include "manifests/objects/kind_table.hpp"

namespace nodesmith {

const ApiResource& resource_of(Kind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>({"Pod",
                                                                  "Node",
                                                                  "NodeClaim",
                                                                  "NodePool",
                                                                  "",
                                                                  "NodeOverlay",
                                                                  "CapacityBuffer",
                                                                  "PodDisruptionBudget",
                                                                  "VolumeAttachment",
                                                                  "DaemonSet",
                                                                  "Namespace",
                                                                  "PersistentVolumeClaim",
                                                                  "PersistentVolume",
                                                                  "StorageClass",
                                                                  "CSINode",
                                                                  "LimitRange",
                                                                  "RuntimeClass",
                                                                  "PriorityClass",
                                                                  "Deployment",
                                                                  "ReplicaSet",
                                                                  "StatefulSet",
                                                                  "ReplicationController",
                                                                  "PodTemplate",
                                                                  "DeviceClass",
                                                                  "ResourceClaim",
                                                                  "ResourceClaimTemplate",
                                                                  "ResourceSlice",
                                                                  "Service"});
  static_assert(kNames.size() == kKindCount, "each Kind needs a name, in its order");
  static const auto resources = [] {
    std::array<ApiResource, kKindCount> all;
    for (std::size_t at = 0; at < kKindCount; ++at) {
      if (const KnownKind* row = known_kind(kNames.at(at))) all.at(at) = row->resource;
    }
    return all;
  }();
  return resources.at(static_cast<std::size_t>(kind));
}

}  // namespace nodesmith
