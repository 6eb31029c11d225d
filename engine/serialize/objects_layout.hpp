#pragma once

#include "loader/loaded_objects.hpp"
#include "serialize/model_layout.hpp"

// How the objects that a problem was made from are stored.
namespace nodesmith::serialize {

// The inventory stores these, once it has its templates.
void transfer(auto& /*archive*/, const PodTemplate*& /*pointer*/) {}

NODESMITH_STORE(Document::Slice, 2, offset, size)
NODESMITH_STORE(Document::Element, 5, key, scalar, extent, line, kind)
void transfer(auto& archive, Document& document) {
  auto& [values, text, file, object, locate] = document;
  archive.members(4, values, text, file, object);
}

inline void transfer(Writer& archive, const WorkloadKind& kind) {
  archive(kind.number());
  if (kind.is_custom()) archive(std::string(kind.owner_kind()));
}
inline void transfer(Reader& archive, WorkloadKind& kind) {
  const auto number = archive.next<std::size_t>();
  Reader::require(number <= WorkloadKind::kCustomNumber);
  kind = number < WorkloadKind::kCustomNumber ? WorkloadKind::numbered(number)
                                              : WorkloadKind(archive.next<std::string>());
}

NODESMITH_STORE(ContainerRequests, 2, role, requests)
NODESMITH_STORE(PodRequests, 3, containers, whole_pod, overhead)
NODESMITH_STORE(SelectorTemplate, 5, labels, match_keys, mismatch_keys, namespaces, namespace_labels)
NODESMITH_STORE(AffinityTemplate, 4, is_anti, weight, topology_key, selector)
NODESMITH_STORE(SpreadTemplate, 2, constraint, selector)
NODESMITH_STORE(VolumeClaimSpec, 6, storage_class, volume, access_modes, block, size, volume_labels)
NODESMITH_STORE(VolumeTemplate, 3, naming, name, spec)
NODESMITH_STORE(PodClaim, 0, name, source, is_template)
NODESMITH_STORE(PodTemplate, 11, shape, requests, affinities, spreads, volumes, priority, priority_class,
                runtime_class, host_network, gated, admitted, mesh_annotations, has_mesh_proxy, claims)

NODESMITH_STORE(ObjectName, 2, namespace_name, name)
NODESMITH_STORE(Origin, 2, file, line)
NODESMITH_STORE(Owner, 2, kind, name)
NODESMITH_STORE(PodObject, 7, origin, pod, owner, node, created, terminating, eviction, nominated_node,
                autoscaled, stands_alone)
NODESMITH_STORE(WorkloadKey, 2, kind, name, pod_set)
NODESMITH_STORE(ScaleBounds, 0, least, most)
NODESMITH_STORE(CustomObject, 0, origin, document, owner, from_cluster, digest, omitted)
NODESMITH_STORE(WorkloadObject, 6, origin, pod, owner, selector, replicas, first_ordinal, custom_networking,
                eviction, from_cluster, leaves_count_open, has_started, pinned, bounds, pods_per_replica,
                is_scale_target, is_scheduled, per_node, template_json, template_source, replicas_are_gangs)
NODESMITH_STORE(BufferObject, 6, origin, pod_template, scalable, replicas, percentage, limits)
NODESMITH_STORE(AutoscalerObject, 3, origin, target, least, most, from_cluster, starts_from_zero)
NODESMITH_STORE(RecommendationObject, 0, target, containers)
NODESMITH_STORE(NodeObject, 8, location, node, provider_id, node_name, startup_taints, cordoned, image_id,
                memory_capacity)
NODESMITH_STORE(PoolObject, 3, pool, document, deleting)
NODESMITH_STORE(ProviderObject, 4, group, kind, name, document)
NODESMITH_STORE(VolumeClaimObject, 4, spec, selected_node, deleting, lost)
NODESMITH_STORE(VolumeObject, 6, provides, labels, driver, reachable_from, reserved_for, deleting)
NODESMITH_STORE(StorageClassObject, 5, driver, topologies, waits_for_pod, is_default, created)
NODESMITH_STORE(DeviceClassObject, 0, selectors, extended_resource, created)
NODESMITH_STORE(ResourceClaimObject, 0, spec, unplanned, node, allocation, deleting, made_for_pod,
                name_in_pod)
NODESMITH_STORE(ResourceSliceObject, 0, node, pool, generation, slices_in_pool, devices)
NODESMITH_STORE(PodGroupObject, 0, is_gang, claims)
NODESMITH_STORE(RuntimeClassObject, 3, overhead, node_selector, tolerations)
NODESMITH_STORE(PriorityClassObject, 2, value, is_default, may_preempt)
NODESMITH_STORE(Omission, 0, object, reason, digest)
NODESMITH_STORE(ReplicaRange, 0, workload, least, most)
NODESMITH_STORE(PriceEdit, 3, offerings, value, is_factor)
NODESMITH_STORE(EditRecord, 4, any, given, rescaled, originals)

// Each template stands where it is first used.
inline void transfer_templates(Writer& archive, const Inventory& inventory) {
  std::unordered_map<const PodTemplate*, std::size_t> positions;
  for_each_template_use(inventory, [&](const PodTemplate* pod) {
    const auto [at, is_new] = positions.try_emplace(pod, positions.size());
    archive(at->second);
    if (is_new) archive(*pod);
  });
}

inline void transfer_templates(Reader& archive, Inventory& inventory) {
  std::vector<const PodTemplate*> templates;
  for_each_template_use(inventory, [&](const PodTemplate*& pod) {
    const auto position = archive.next<std::size_t>();
    Reader::require(position <= templates.size());
    if (position == templates.size()) templates.push_back(inventory.keep(archive.next<PodTemplate>()));
    pod = templates[position];
  });
}

// One list for both uses below, so that no member can be named and yet not stored.
#define NODESMITH_OBJECTS                                                                                    \
  pods, workloads, pod_templates, buffers, autoscalers, pdbs, pools, nodes, node_claims, attach_limits,      \
      node_classes, node_overlays, volume_claims, volumes, storage_classes, namespaces, default_requests,    \
      runtime_classes, priority_classes, service_selectors, default_spreads, scaled_objects, custom_objects, \
      definitions, namespace_mesh_annotations, hooks, recommendations, pod_metrics, device_classes,          \
      resource_claims, resource_claim_templates, resource_slices, pod_groups

void transfer(auto& archive, Inventory& inventory) {
  auto& [templates, NODESMITH_OBJECTS, absent] = inventory;
  archive.members(21, NODESMITH_OBJECTS);
  transfer_templates(archive, inventory);
}

}  // namespace nodesmith::serialize
