#include "manifests/objects/kind_table.hpp"

#include <algorithm>
#include <array>

namespace nodesmith {
namespace {

template <auto Map>
void erase_namespaced(Inventory& inventory, const ObjectName& name) {
  (inventory.*Map).erase(name);
}

template <auto... Maps>
void erase_named(Inventory& inventory, const ObjectName& name) {
  ((inventory.*Maps).erase(name.name), ...);
}

void erase_workload(std::string_view kind, Inventory& inventory, const ObjectName& name) {
  inventory.workloads.erase({WorkloadKind(kind), name});
}

constexpr bool kNamespaced = true;
constexpr const char* kWorkloadFields =
    "{spec: {replicas: all, selector: all, template: *template, ordinals: all, volumeClaimTemplates: "
    "*claim}}";

constexpr auto kKinds = std::to_array<KnownKind>({
    {{"Pod", "v1", "pods", kNamespaced},
     read_pod,
     nullptr,
     "{spec: *pod_spec, status: {phase: all, startTime: all, nominatedNodeName: all, resize: all,"
     " conditions: *conditions, containerStatuses: *container_status, initContainerStatuses: "
     "*container_status}}"},
    {{"Deployment", "apps/v1", "deployments", kNamespaced},
     read_workload,
     [](Inventory& all, const ObjectName& name) { erase_workload("Deployment", all, name); },
     kWorkloadFields},
    {{"StatefulSet", "apps/v1", "statefulsets", kNamespaced},
     read_workload,
     [](Inventory& all, const ObjectName& name) { erase_workload("StatefulSet", all, name); },
     kWorkloadFields},
    {{"ReplicaSet", "apps/v1", "replicasets", kNamespaced},
     read_workload,
     [](Inventory& all, const ObjectName& name) { erase_workload("ReplicaSet", all, name); },
     kWorkloadFields},
    {{"DaemonSet", "apps/v1", "daemonsets", kNamespaced},
     read_workload,
     [](Inventory& all, const ObjectName& name) { erase_workload("DaemonSet", all, name); },
     kWorkloadFields},
    {{"ReplicationController", "v1", "replicationcontrollers", kNamespaced},
     read_workload,
     [](Inventory& all, const ObjectName& name) { erase_workload("ReplicationController", all, name); },
     kWorkloadFields},
    {{"Job", "batch/v1", "jobs", kNamespaced},
     read_workload,
     nullptr,
     "{spec: {parallelism: all, completions: all, suspend: all, selector: all, template: *template},"
     " status: {succeeded: all, conditions: *conditions}}"},
    {.resource = {"CronJob", "batch/v1", "cronjobs", kNamespaced}, .read = read_custom_object},
    {.resource = {"PodTemplate", "v1", "podtemplates", kNamespaced},
     .read = read_standalone_template,
     .erase = erase_namespaced<&Inventory::pod_templates>,
     .snapshot_fields = "{template: *template}",
     .has_spec = false},
    {{"CapacityBuffer", "autoscaling.x-k8s.io/v1beta1", "capacitybuffers", kNamespaced},
     read_buffer,
     erase_namespaced<&Inventory::buffers>,
     "{spec: all}"},
    {.resource = {"HorizontalPodAutoscaler", "autoscaling/v2", "horizontalpodautoscalers", kNamespaced},
     .read = read_autoscaler,
     .snapshot_fields = "{spec: {scaleTargetRef: all, minReplicas: all, maxReplicas: all}}",
     .is_optional = true},
    {.resource = {"ScaledObject", "keda.sh/v1alpha1", "scaledobjects", kNamespaced},
     .read = read_scaled_object,
     .snapshot_fields =
         "{spec: {scaleTargetRef: {apiVersion: all, kind: all, name: all}, idleReplicaCount: all,"
         " minReplicaCount: all, maxReplicaCount: all}}",
     .is_optional = true},
    {.resource = {"VerticalPodAutoscaler", "autoscaling.k8s.io/v1", "verticalpodautoscalers", kNamespaced},
     .read = read_vertical_autoscaler,
     .snapshot_fields =
         "{spec: {targetRef: {apiVersion: all, kind: all, name: all}},"
         " status: {recommendation: {containerRecommendations: {containerName: all, target: all}}}}",
     .role = KindRole::kSkipped,
     .is_optional = true},
    {.resource = {"PodMetrics", "metrics.k8s.io/v1beta1", "pods", kNamespaced},
     .read = read_pod_metrics,
     .snapshot_fields = "{containers: {name: all, usage: all}}",
     .role = KindRole::kSkipped,
     .has_spec = false,
     .is_optional = true},

    {{"NodePool", "karpenter.sh/v1", "nodepools"},
     read_pool,
     nullptr,
     "{spec: {template: {metadata: *metadata, spec: all}, disruption: all, limits: all, replicas: all, "
     "weight: all}}"},
    {{"NodeClaim", "karpenter.sh/v1", "nodeclaims"},
     read_node_claim,
     nullptr,
     "{spec: all, status: {providerID: all, imageID: all, nodeName: all, capacity: all, allocatable: all,"
     " lastPodEventTime: all, conditions: *conditions}}"},
    {{"NodeOverlay", "karpenter.sh/v1alpha1", "nodeoverlays"}, read_node_overlay, nullptr, "{spec: all}"},
    {{"EC2NodeClass", "karpenter.k8s.aws/v1", "ec2nodeclasses"},
     read_node_class,
     nullptr,
     "{spec: {amiFamily: all, amiSelectorTerms: {alias: all}, capacityReservationSelectorTerms: {},"
     " blockDeviceMappings: {deviceName: all, rootVolume: all, ebs: {volumeSize: all}},"
     " connectionTracking: all, cpuOptions: all, instanceStorePolicy: all, kubelet: all,"
     " networkInterfaces: all, placementGroupSelector: {}},"
     " status: {amis: {id: all, requirements: all}, subnets: {zone: all, zoneID: all}}}"},
    {.resource = {"NodeClass", "eks.amazonaws.com/v1", "nodeclasses"},
     .read = read_node_class,
     .snapshot_fields = "{spec: {ephemeralStorage: {size: all}}}",
     .is_optional = true},
    {.resource = {"AKSNodeClass", "karpenter.azure.com/v1beta1", "aksnodeclasses"},
     .read = read_node_class,
     .snapshot_fields = "{spec: {imageFamily: all, maxPods: all, osDiskSizeGB: all, gpu: {mode: all}}}",
     .is_optional = true},
    {.resource = {"GCENodeClass", "karpenter.k8s.gcp/v1alpha1", "gcenodeclasses"},
     .read = read_node_class,
     .snapshot_fields = "{spec: {autoGPUTaint: all, disks: {boot: all, category: all, sizeGiB: all},"
                        " kubeletConfiguration: {maxPods: all}}}",
     .is_optional = true},
    {.resource = {"ComputeClass", "cloud.google.com/v1", "computeclasses"},
     .read = read_node_class,
     .snapshot_fields =
         "{spec: {whenUnsatisfiable: all, nodePoolAutoCreation: all, priorityDefaults: {location: all},"
         " nodePoolConfig: {nodeLabels: all, taints: all},"
         " priorities: {machineFamily: all, machineType: all, minCores: all, minMemoryGb: all,"
         " spot: all, gpu: {type: all, count: all}, location: all, nodepools: all, podFamily: all,"
         " tpu: {}, nodeLabels: all, taints: all}}}",
     .is_optional = true},
    {{"KWOKNodeClass", "karpenter.kwok.sh/v1alpha1", "kwoknodeclasses"},
     read_node_class,
     nullptr,
     "{spec: {nodeRegistrationDelay: all}}"},
    {{"Node", "v1", "nodes"},
     read_node,
     nullptr,
     "{spec: {providerID: all, taints: all, unschedulable: all},"
     " status: {capacity: all, allocatable: all, conditions: *conditions}}"},
    {{"CSINode", "storage.k8s.io/v1", "csinodes"},
     read_csi_node,
     erase_named<&Inventory::attach_limits>,
     "{spec: {drivers: {name: all, allocatable: all}}}"},

    {{"PersistentVolumeClaim", "v1", "persistentvolumeclaims", kNamespaced},
     read_volume_claim,
     erase_namespaced<&Inventory::volume_claims>,
     "*claim"},
    {{"PersistentVolume", "v1", "persistentvolumes"},
     read_volume,
     erase_named<&Inventory::volumes>,
     "{spec: {accessModes: all, capacity: all, claimRef: {namespace: all, name: all}, nodeAffinity: all,"
     " storageClassName: all, volumeMode: all, csi: {driver: all}, awsElasticBlockStore: {}, azureDisk: {},"
     " azureFile: {}, cinder: {}, gcePersistentDisk: {}, portworxVolume: {}, vsphereVolume: {}}}"},
    {.resource = {"StorageClass", "storage.k8s.io/v1", "storageclasses"},
     .read = read_storage_class,
     .erase = erase_named<&Inventory::storage_classes>,
     .snapshot_fields = "{provisioner: all, volumeBindingMode: all, allowedTopologies: all}",
     .has_spec = false},
    // Only the termination of a node looks at these.
    {.resource = {"VolumeAttachment", "storage.k8s.io/v1", "volumeattachments"}, .role = KindRole::kSkipped},

    {.resource = {"DeviceClass", "resource.k8s.io/v1", "deviceclasses"},
     .read = read_device_class,
     .erase = erase_named<&Inventory::device_classes>,
     .snapshot_fields = "{spec: {selectors: all, extendedResourceName: all}}",
     .is_optional = true},
    {.resource = {"ResourceClaim", "resource.k8s.io/v1", "resourceclaims", kNamespaced},
     .read = read_resource_claim,
     .erase = erase_namespaced<&Inventory::resource_claims>,
     .snapshot_fields =
         "{spec: *device_claim, status: {reservedFor: all, allocation: {nodeSelector: all,"
         " devices: {results: {request: all, driver: all, pool: all, device: all, adminAccess: all}}}}}",
     .is_optional = true},
    {.resource = {"ResourceClaimTemplate", "resource.k8s.io/v1", "resourceclaimtemplates", kNamespaced},
     .read = read_resource_claim_template,
     .erase = erase_namespaced<&Inventory::resource_claim_templates>,
     .snapshot_fields = "{spec: {spec: *device_claim}}",
     .is_optional = true},
    {.resource = {"DeviceTaintRule", "resource.k8s.io/v1beta2", "devicetaintrules"},
     .read = read_device_taint_rule},
    {.resource = {"PodGroup", "scheduling.k8s.io/v1alpha2", "podgroups", kNamespaced},
     .read = read_pod_group},
    {.resource = {"ResourceSlice", "resource.k8s.io/v1", "resourceslices"},
     .read = read_resource_slice,
     .erase = erase_named<&Inventory::resource_slices>,
     .snapshot_fields = "{spec: all}",
     .is_optional = true},

    {{"LimitRange", "v1", "limitranges", kNamespaced},
     read_limit_range,
     erase_namespaced<&Inventory::default_requests>,
     "{spec: all}"},
    {.resource = {"RuntimeClass", "node.k8s.io/v1", "runtimeclasses"},
     .read = read_runtime_class,
     .erase = erase_named<&Inventory::runtime_classes>,
     .snapshot_fields = "{handler: all, overhead: all, scheduling: all}",
     .has_spec = false},
    {.resource = {"PriorityClass", "scheduling.k8s.io/v1", "priorityclasses"},
     .read = read_priority_class,
     .erase = erase_named<&Inventory::priority_classes>,
     .snapshot_fields = "{value: all, globalDefault: all, preemptionPolicy: all}",
     .has_spec = false},
    {{"Namespace", "v1", "namespaces"},
     read_namespace,
     erase_named<&Inventory::namespaces, &Inventory::namespace_mesh_annotations>,
     "{}",
     KindRole::kInforms},
    {{"PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", kNamespaced},
     read_pod_disruption_budget,
     nullptr,
     "{spec: all, status: {disruptionsAllowed: all, currentHealthy: all, desiredHealthy: all, expectedPods: "
     "all}}",
     KindRole::kSkipped},
    {{"Service", "v1", "services", kNamespaced},
     read_service,
     erase_namespaced<&Inventory::service_selectors>,
     "{spec: {selector: all}}",
     KindRole::kSkipped},

    // Our own, which no API server has.
    {{"WorkloadDefinition", "nodesmith.io/v1alpha1"}, read_definition},
    {.resource = {"UnreadResource", "nodesmith.io/v1alpha1"},
     .read = read_unread_resource,
     .role = KindRole::kInforms},
});

}  // namespace

std::span<const KnownKind> known_kinds() { return kKinds; }

const KnownKind* known_kind(std::string_view kind) {
  const auto* row =
      std::ranges::find(kKinds, kind, [](const KnownKind& known) { return known.resource.kind; });
  return row != kKinds.end() ? row : nullptr;
}

}  // namespace nodesmith
