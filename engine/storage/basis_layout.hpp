#pragma once

#include "loader/basis.hpp"
#include "storage/model_layout.hpp"

// How the objects that a problem was made from are stored.
namespace nodesmith::storage {

// The inventory stores these, once it has its templates.
void transfer(auto& /*archive*/, const PodTemplate*& /*pointer*/) {}

NODESMITH_STORE(Place, file, line, object, field)
NODESMITH_STORE(Notice, kind, place, text)
NODESMITH_STORE(Document::Span, offset, size)
NODESMITH_STORE(Document::Value, key, scalar, extent, line, kind)
NODESMITH_STORE(Document, values, text, file, object)

NODESMITH_STORE(ContainerRequests, role, requests)
NODESMITH_STORE(PodRequests, containers, whole_pod, overhead)
NODESMITH_STORE(SelectorTemplate, labels, match_keys, mismatch_keys, namespaces, namespace_labels)
NODESMITH_STORE(AffinityTemplate, repels, weight, topology_key, selector)
NODESMITH_STORE(SpreadTemplate, constraint, selector)
NODESMITH_STORE(ClaimSpec, storage_class, volume, access_modes, block, size, volume_labels)
NODESMITH_STORE(VolumeTemplate, naming, name, spec)
NODESMITH_STORE(PodTemplate, shape, requests, affinities, spreads, volumes, priority, priority_class,
                runtime_class, host_network, gated, admitted)

NODESMITH_STORE(ObjectName, namespace_name, name)
NODESMITH_STORE(Origin, file, line)
NODESMITH_STORE(Owner, kind, name)
NODESMITH_STORE(PodObject, origin, pod, owner, node, created, terminating, eviction)
NODESMITH_STORE(WorkloadKey, kind, name)
NODESMITH_STORE(WorkloadObject, origin, pod, owner, selector, replicas, first_ordinal)
NODESMITH_STORE(BufferObject, origin, pod_template, scalable, replicas, percentage, limits)
NODESMITH_STORE(AutoscalerObject, origin, target, least)
NODESMITH_STORE(NodeObject, place, node, provider_id, node_name, startup_taints, cordoned, image_id,
                memory_capacity)
NODESMITH_STORE(PoolObject, pool, document, deleting)
NODESMITH_STORE(ProviderObject, group, kind, name, document)
NODESMITH_STORE(ClaimObject, spec, selected_node, deleting, lost)
NODESMITH_STORE(VolumeObject, offer, labels, driver, reachable_from, reserved_for, deleting)
NODESMITH_STORE(StorageClassObject, driver, topologies, waits_for_pod, is_default, created)
NODESMITH_STORE(RuntimeClassObject, overhead, node_selector, tolerations)
NODESMITH_STORE(PriorityClassObject, value, is_default)
NODESMITH_STORE(PriceChange, offerings, value, is_factor)
NODESMITH_STORE(Revisions, any, given, rescaled, originals)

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

void transfer(auto& archive, Inventory& inventory) {
  auto& [templates, pods, workloads, pod_templates, buffers, autoscalers, pod_budgets, pools, nodes,
         node_claims, attach_limits, node_classes, node_overlays, claims, volumes, storage_classes,
         namespaces, default_requests, runtime_classes, priority_classes, service_selectors, default_spreads,
         absent] = inventory;
  archive(pods, workloads, pod_templates, buffers, autoscalers, pod_budgets, pools, nodes, node_claims,
          attach_limits, node_classes, node_overlays, claims, volumes, storage_classes, namespaces,
          default_requests, runtime_classes, priority_classes, service_selectors, default_spreads);
  transfer_templates(archive, inventory);
}

}  // namespace nodesmith::storage
