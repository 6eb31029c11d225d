#include "controller/settings.hpp"

#include <set>

namespace nodesmith::controller {

Settings like_karpenter(Settings settings) {
  settings.imitates_karpenter = true;
  settings.reports = false;
  settings.placement = PodPlacement::kScheduler;
  settings.solve.strategy = Strategy::kFirstFit;
  settings.solve.keep_apart = false;
  settings.min_saving_percent = 0;
  return settings;
}

std::vector<Kind> kinds_to_watch(const Settings& settings) {
  std::set<Kind> kinds{
      Kind::kPod,          Kind::kNode,       Kind::kNodeClaim,           Kind::kNodePool,
      Kind::kNodeClass,    Kind::kDaemonSet,  Kind::kPodDisruptionBudget, Kind::kVolumeAttachment,
      Kind::kNamespace,    Kind::kCsiNode,    Kind::kPersistentVolume,    Kind::kPersistentVolumeClaim,
      Kind::kStorageClass, Kind::kLimitRange, Kind::kRuntimeClass,        Kind::kPriorityClass};
  if (settings.gates.node_overlay) kinds.insert(Kind::kNodeOverlay);
  if (settings.gates.capacity_buffer)
    kinds.insert({Kind::kCapacityBuffer, Kind::kPodTemplate, Kind::kDeployment, Kind::kReplicaSet,
                  Kind::kStatefulSet});
  if (settings.default_spreads)
    kinds.insert({Kind::kService, Kind::kReplicaSet, Kind::kStatefulSet, Kind::kReplicationController});
  return {kinds.begin(), kinds.end()};
}

}  // namespace nodesmith::controller
