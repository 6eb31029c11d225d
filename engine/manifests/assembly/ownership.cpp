#include "manifests/assembly/ownership.hpp"

namespace nodesmith {
namespace {

// The Deployment of a ReplicaSet that is not in the input shows in its name: `<deployment>-<hash>`.
std::optional<Owner> deployment_behind(const PodObject& pod) {
  const std::string* hash = pod.pod->shape.labels.find("pod-template-hash");
  const std::string& name = pod.owner.name;
  if (pod.owner.kind != "ReplicaSet" || hash == nullptr || !name.ends_with("-" + *hash)) return std::nullopt;
  return Owner{"Deployment", name.substr(0, name.size() - hash->size() - 1)};
}

bool may_adopt(WorkloadKind kind, const Owner& owner) {
  const WorkloadTraits traits = traits_of(kind);
  if (owner.kind.empty()) return !traits.per_node;
  return owner.kind == traits.owner_kind || (owner.kind == "ReplicaSet" && traits.owns_replica_sets);
}

}  // namespace

const Requirements* spread_selector_of(const WorkloadEntry* controller) {
  if (controller == nullptr || !traits_of(controller->first.kind).spreads_by_default) return nullptr;
  return controller->second.selector ? &*controller->second.selector : nullptr;
}

Ownership::Ownership(const Inventory& inventory) : inventory_(inventory) {
  for (const WorkloadEntry& entry : inventory.workloads) {
    if (!entry.second.selector || manager_of(entry) != nullptr) continue;
    // The least used of its labels, since workloads may share one by the thousand.
    const std::string_view namespace_name = entry.first.name.namespace_name;
    std::vector<const WorkloadEntry*>* least = nullptr;
    for (const auto& [key, values] : *entry.second.selector) {
      if (!values.is_finite() || values.listed().size() != 1) continue;
      auto& others = by_label_[{namespace_name, key, values.listed()[0]}];
      if (least == nullptr || others.size() < least->size()) least = &others;
    }
    (least != nullptr ? *least : by_label_[{namespace_name, "", ""}]).push_back(&entry);
  }
}

const WorkloadEntry* Ownership::named(const std::string& namespace_name, const Owner& owner) const {
  const auto kind = workload_kind_named(owner.kind, &WorkloadTraits::owner_kind);
  if (!kind) return nullptr;
  const auto at = inventory_.workloads.find({*kind, {namespace_name, owner.name}});
  return at != inventory_.workloads.end() ? &*at : nullptr;
}

const WorkloadEntry* Ownership::manager_of(const WorkloadEntry& entry) const {
  const auto& [key, object] = entry;
  if (key.kind != WorkloadKind::kReplicaSet) return nullptr;
  const WorkloadEntry* owner = named(key.name.namespace_name, object.owner);
  return owner != nullptr && traits_of(owner->first.kind).owns_replica_sets ? owner : nullptr;
}

Workload Ownership::workload_of(const WorkloadEntry& entry) {
  const auto& [key, object] = entry;
  if (key.kind == WorkloadKind::kReplicaSet && !object.owner.kind.empty()) {
    return {object.owner.kind, key.name.namespace_name, object.owner.name};
  }
  return {std::string(traits_of(key.kind).owner_kind), key.name.namespace_name, key.name.name};
}

const WorkloadEntry* Ownership::selecting(const PodObject& pod) const {
  const PodShape& shape = pod.pod->shape;
  const WorkloadEntry* best = nullptr;
  const auto consider = [&](std::string_view key, std::string_view value) {
    const auto at = by_label_.find({shape.namespace_name, key, value});
    if (at == by_label_.end()) return;
    for (const WorkloadEntry* entry : at->second) {
      if (!may_adopt(entry->first.kind, pod.owner) || !entry->second.selector->matches(shape.labels))
        continue;
      // Of overlapping selectors, as those of a service and of its canary, the narrower is the pod's own.
      if (best == nullptr || entry->second.selector->size() > best->second.selector->size()) best = entry;
    }
  };
  for (const auto& [key, value] : shape.labels) consider(key, value);
  consider("", "");
  return best;
}

Ownership::Membership Ownership::membership_of(const PodObject& pod) const {
  const PodShape& shape = pod.pod->shape;
  const std::optional<Owner> deployment = deployment_behind(pod);
  const WorkloadEntry* controller = named(shape.namespace_name, pod.owner);
  if (controller == nullptr && deployment) controller = named(shape.namespace_name, *deployment);
  if (controller != nullptr) {
    if (const WorkloadEntry* manager = manager_of(*controller)) controller = manager;
    const auto& selector = controller->second.selector;
    const bool released =
        selector && !traits_of(controller->first.kind).per_node && !selector->matches(shape.labels);
    if (released) controller = nullptr;
  }
  if (controller == nullptr) controller = selecting(pod);
  if (controller != nullptr) return {controller, workload_of(*controller)};
  if (pod.owner.kind.empty() || pod.owner.kind == "Node") return {};
  const Owner& owner = deployment ? *deployment : pod.owner;
  return {nullptr, Workload{owner.kind, shape.namespace_name, owner.name}};
}

}  // namespace nodesmith
