#include "controller/settings.hpp"

namespace nodesmith::controller {
namespace {

bool is_watched(Kind kind, const Settings& settings) {
  switch (kind) {
    case Kind::kNodeOverlay:
      return settings.gates.node_overlay;
    case Kind::kCapacityBuffer:
    case Kind::kPodTemplate:
      return settings.gates.capacity_buffer;
    case Kind::kReplicaSet:
    case Kind::kStatefulSet:
      return settings.gates.capacity_buffer || settings.default_spreads;
    case Kind::kService:
    case Kind::kReplicationController:
      return settings.default_spreads;
    case Kind::kDeviceClass:
    case Kind::kResourceClaim:
    case Kind::kResourceClaimTemplate:
    case Kind::kResourceSlice:
      return !settings.ignores_resource_claims;
    case Kind::kPod:
    case Kind::kNode:
    case Kind::kNodeClaim:
    case Kind::kNodePool:
    case Kind::kNodeClass:
    case Kind::kPodDisruptionBudget:
    case Kind::kVolumeAttachment:
    case Kind::kDaemonSet:
    case Kind::kDeployment:
    case Kind::kNamespace:
    case Kind::kPersistentVolumeClaim:
    case Kind::kPersistentVolume:
    case Kind::kStorageClass:
    case Kind::kCsiNode:
    case Kind::kLimitRange:
    case Kind::kRuntimeClass:
    case Kind::kPriorityClass:
      break;
  }
  return true;
}

}  // namespace

std::vector<Kind> kinds_to_watch(const Settings& settings) {
  std::vector<Kind> kinds;
  for (std::size_t at = 0; at < kKindCount; ++at) {
    if (is_watched(static_cast<Kind>(at), settings)) kinds.push_back(static_cast<Kind>(at));
  }
  return kinds;
}

}  // namespace nodesmith::controller
