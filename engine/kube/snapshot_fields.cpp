#include "kube/snapshot_fields.hpp"

#include <algorithm>

#include "document/parse.hpp"

namespace nodesmith::kube {
namespace {

// People pass snapshots around, so `all` stands only where nothing below can hold a secret.
constexpr const char* kAllowed = R"(
parts:
  - &annotations
    cluster-autoscaler.kubernetes.io/safe-to-evict: all
    controller.kubernetes.io/pod-deletion-cost: all
    karpenter.sh/do-not-disrupt: all
    karpenter.sh/nodepool-hash: all
    karpenter.sh/nodepool-hash-version: all
    nodesmith.io/pod-deletion-cost: all
    nodesmith.io/spread: all
    storageclass.beta.kubernetes.io/is-default-class: all
    storageclass.kubernetes.io/is-default-class: all
    volume.beta.kubernetes.io/storage-class: all
    volume.kubernetes.io/selected-node: all
    vpaInPlaceUpdated: all
    vpaUpdates: all
  - &metadata
    name: all
    namespace: all
    uid: all
    creationTimestamp: all
    deletionTimestamp: all
    labels: all
    annotations: *annotations
    ownerReferences: {apiVersion: all, kind: all, name: all, uid: all, controller: all}
  - &conditions {type: all, status: all, reason: all, lastTransitionTime: all}
  - &container
    name: all
    resources: all
    restartPolicy: all
    ports: {containerPort: all, hostPort: all, hostIP: all, protocol: all}
  - &container_status {name: all, resources: all, allocatedResources: all}
  - &claim
    metadata: *metadata
    spec: {accessModes: all, resources: all, selector: all, storageClassName: all, volumeMode: all, volumeName: all}
    status: {phase: all}
  - &pod_spec
    affinity: all
    containers: *container
    initContainers: *container
    hostNetwork: all
    nodeName: all
    nodeSelector: all
    overhead: all
    preemptionPolicy: all
    priority: all
    priorityClassName: all
    resourceClaims: {name: all}
    resources: all
    restartPolicy: all
    runtimeClassName: all
    schedulerName: all
    schedulingGates: all
    schedulingGroup: all
    terminationGracePeriodSeconds: all
    tolerations: all
    topologySpreadConstraints: all
    volumes: {name: all, persistentVolumeClaim: {claimName: all}, ephemeral: {volumeClaimTemplate: *claim}}
    workloadRef: all
  - &template {metadata: *metadata, spec: *pod_spec}
  - &workload
    metadata: *metadata
    spec: {replicas: all, selector: all, template: *template, ordinals: all, volumeClaimTemplates: *claim}

Pod:
  metadata: *metadata
  spec: *pod_spec
  status:
    phase: all
    startTime: all
    nominatedNodeName: all
    resize: all
    conditions: *conditions
    containerStatuses: *container_status
    initContainerStatuses: *container_status
DaemonSet: *workload
Deployment: *workload
ReplicaSet: *workload
ReplicationController: *workload
StatefulSet: *workload
Job:
  metadata: *metadata
  spec: {parallelism: all, completions: all, suspend: all, selector: all, template: *template}
  status: {succeeded: all, conditions: *conditions}
PodTemplate: {metadata: *metadata, template: *template}
CapacityBuffer: {metadata: *metadata, spec: all}
PodDisruptionBudget:
  metadata: *metadata
  spec: all
  status: {disruptionsAllowed: all, currentHealthy: all, desiredHealthy: all, expectedPods: all}

Node:
  metadata: *metadata
  spec: {providerID: all, taints: all, unschedulable: all}
  status: {capacity: all, allocatable: all, conditions: *conditions}
NodeClaim:
  metadata: *metadata
  spec: all
  status:
    {providerID: all, imageID: all, nodeName: all, capacity: all, allocatable: all, lastPodEventTime: all,
     conditions: *conditions}
NodePool:
  metadata: *metadata
  spec: {template: {metadata: *metadata, spec: all}, disruption: all, limits: all, replicas: all, weight: all}
NodeOverlay: {metadata: *metadata, spec: all}
KWOKNodeClass: {metadata: *metadata, spec: {nodeRegistrationDelay: all}}
EC2NodeClass:
  metadata: *metadata
  spec:
    amiFamily: all
    amiSelectorTerms: {alias: all}
    blockDeviceMappings: {deviceName: all, rootVolume: all, ebs: {volumeSize: all}}
    capacityReservationSelectorTerms: {}
    connectionTracking: all
    cpuOptions: all
    instanceStorePolicy: all
    kubelet: all
    networkInterfaces: all
    placementGroupSelector: {}
  status: {amis: {id: all, requirements: all}, subnets: {zone: all, zoneID: all}}

CSINode: {metadata: *metadata, spec: {drivers: {name: all, allocatable: all}}}
PersistentVolumeClaim: *claim
PersistentVolume:
  metadata: *metadata
  spec:
    accessModes: all
    capacity: all
    claimRef: {namespace: all, name: all}
    nodeAffinity: all
    storageClassName: all
    volumeMode: all
    csi: {driver: all}
    awsElasticBlockStore: {}
    azureDisk: {}
    azureFile: {}
    cinder: {}
    gcePersistentDisk: {}
    portworxVolume: {}
    vsphereVolume: {}
StorageClass: {metadata: *metadata, provisioner: all, volumeBindingMode: all, allowedTopologies: all}

Namespace: {metadata: *metadata}
LimitRange: {metadata: *metadata, spec: all}
PriorityClass: {metadata: *metadata, value: all, globalDefault: all, preemptionPolicy: all}
RuntimeClass: {metadata: *metadata, handler: all, overhead: all, scheduling: all}
Service: {metadata: *metadata, spec: {selector: all}}
)";

// A kind that is read needs its fields in kAllowed.
bool is_in_snapshot(Kind kind) {
  switch (kind) {
    case Kind::kPod:
    case Kind::kNode:
    case Kind::kNodeClaim:
    case Kind::kNodePool:
    case Kind::kNodeOverlay:
    case Kind::kCapacityBuffer:
    case Kind::kPodDisruptionBudget:
    case Kind::kDaemonSet:
    case Kind::kNamespace:
    case Kind::kPersistentVolumeClaim:
    case Kind::kPersistentVolume:
    case Kind::kStorageClass:
    case Kind::kCsiNode:
    case Kind::kLimitRange:
    case Kind::kRuntimeClass:
    case Kind::kPriorityClass:
    case Kind::kDeployment:
    case Kind::kReplicaSet:
    case Kind::kStatefulSet:
    case Kind::kReplicationController:
    case Kind::kPodTemplate:
    case Kind::kService:
      return true;
    case Kind::kNodeClass:         // It stands for a provider's kind, and a snapshot reads those of all.
    case Kind::kVolumeAttachment:  // Only the termination of a node looks at these.
      break;
  }
  return false;
}

}  // namespace

std::vector<ApiResource> snapshot_resources() {
  std::vector<ApiResource> resources{{"EC2NodeClass", "karpenter.k8s.aws/v1", "ec2nodeclasses"},
                                     {"KWOKNodeClass", "karpenter.kwok.sh/v1alpha1", "kwoknodeclasses"},
                                     {"Job", "batch/v1", "jobs", true}};
  for (std::size_t at = 0; at < kKindCount; ++at) {
    if (const auto kind = static_cast<Kind>(at); is_in_snapshot(kind)) resources.push_back(resource_of(kind));
  }
  std::ranges::sort(resources, {}, &ApiResource::kind);
  return resources;
}

Field snapshot_fields(std::string_view kind) {
  static const std::vector<Document> allowed = parse_documents(Source::of_text("allow-list", kAllowed));
  return allowed.front().root()[kind].required();
}

}  // namespace nodesmith::kube
