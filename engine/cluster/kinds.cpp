#include "cluster/kinds.hpp"

#include <array>

namespace nodesmith {

const ApiResource& resource_of(Kind kind) {
  static constexpr auto kResources = std::to_array<ApiResource>({
      {"Pod", "v1", "pods", true},
      {"Node", "v1", "nodes"},
      {"NodeClaim", "karpenter.sh/v1", "nodeclaims"},
      {"NodePool", "karpenter.sh/v1", "nodepools"},
      {},
      {"NodeOverlay", "karpenter.sh/v1alpha1", "nodeoverlays"},
      {"CapacityBuffer", "autoscaling.x-k8s.io/v1beta1", "capacitybuffers", true},
      {"PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", true},
      {"VolumeAttachment", "storage.k8s.io/v1", "volumeattachments"},
      {"DaemonSet", "apps/v1", "daemonsets", true},
      {"Namespace", "v1", "namespaces"},
      {"PersistentVolumeClaim", "v1", "persistentvolumeclaims", true},
      {"PersistentVolume", "v1", "persistentvolumes"},
      {"StorageClass", "storage.k8s.io/v1", "storageclasses"},
      {"CSINode", "storage.k8s.io/v1", "csinodes"},
      {"LimitRange", "v1", "limitranges", true},
      {"RuntimeClass", "node.k8s.io/v1", "runtimeclasses"},
      {"PriorityClass", "scheduling.k8s.io/v1", "priorityclasses"},
      {"Deployment", "apps/v1", "deployments", true},
      {"ReplicaSet", "apps/v1", "replicasets", true},
      {"StatefulSet", "apps/v1", "statefulsets", true},
      {"ReplicationController", "v1", "replicationcontrollers", true},
      {"PodTemplate", "v1", "podtemplates", true},
      {"Service", "v1", "services", true},
  });
  static_assert(kResources.size() == kKindCount, "each Kind needs a row, in its order");
  return kResources.at(static_cast<std::size_t>(kind));
}

}  // namespace nodesmith
