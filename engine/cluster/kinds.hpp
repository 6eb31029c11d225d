#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "manifests/objects/api_resource.hpp"

namespace nodesmith {

// The kinds of object that the controller watches. A new one goes before kService, which kKindCount counts up
// to, and the compiler then names each switch and table that must handle it.
enum class Kind : std::uint8_t {
  kPod,
  kNode,
  kNodeClaim,
  kNodePool,
  kNodeClass,
  kNodeOverlay,
  kCapacityBuffer,
  kPodDisruptionBudget,
  kVolumeAttachment,
  kDaemonSet,
  kNamespace,
  kPersistentVolumeClaim,
  kPersistentVolume,
  kStorageClass,
  kCsiNode,
  kLimitRange,
  kRuntimeClass,
  kPriorityClass,
  kDeployment,
  kReplicaSet,
  kStatefulSet,
  kReplicationController,
  kPodTemplate,
  kDeviceClass,
  kResourceClaim,
  kResourceClaimTemplate,
  kResourceSlice,
  kService,
};
inline constexpr std::size_t kKindCount = static_cast<std::size_t>(Kind::kService) + 1;

// Those of dynamic resource allocation, which clusters before Kubernetes 1.34 do not serve.
inline constexpr std::array kDeviceKinds{Kind::kDeviceClass, Kind::kResourceClaim,
                                         Kind::kResourceClaimTemplate, Kind::kResourceSlice};

// Empty for Kind::kNodeClass, which is the provider's to name.
[[nodiscard]] const ApiResource& resource_of(Kind kind);

}  // namespace nodesmith
