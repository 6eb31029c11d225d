#include "manifests/assembly/volume_claims.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {
namespace {

using Naming = VolumeTemplate::Naming;

bool has_mode(const VolumeClaimSpec& spec, std::string_view mode) {
  return std::ranges::find(spec.access_modes, mode) != spec.access_modes.end();
}

bool attaches_to_one_node(const VolumeClaimSpec& spec) {
  return has_mode(spec, "ReadWriteOnce") && !has_mode(spec, "ReadWriteMany") &&
         !has_mode(spec, "ReadOnlyMany");
}

NodeTerms only_node(const std::string& name) {
  return {Requirements{{std::string(label::kNodeName), Operator::kIn, {name}}}};
}

// Of several, the API server takes the newest, and then the first by name.
std::string default_class_of(const Inventory& inventory) {
  std::string chosen;
  const std::string* newest = nullptr;
  for (const auto& [name, storage] : inventory.storage_classes) {
    if (!storage.is_default || (newest != nullptr && storage.created <= *newest)) continue;
    chosen = name;
    newest = &storage.created;
  }
  return chosen;
}

std::string volume_claim_name(const VolumeTemplate& volume, const std::string& pod_name) {
  if (volume.naming == Naming::kClaim) return volume.name;
  return volume.naming == Naming::kEphemeral ? concat(pod_name, '-', volume.name)
                                             : concat(volume.name, '-', pod_name);
}

}  // namespace

VolumeClaims::VolumeClaims(const Inventory& inventory, Notices& notices)
    : inventory_(inventory), notices_(notices), default_class_(default_class_of(inventory)) {
  std::set<std::string_view> named;
  for (const auto& [name, claim] : inventory.volume_claims) named.insert(claim.spec.volume);
  for (const auto& [name, volume] : inventory.volumes) {
    if (volume.deleting || named.contains(name)) continue;
    if (volume.reserved_for) {
      reserved_.emplace(*volume.reserved_for, name);
    } else {
      free_[volume.provides.storage_class.value_or("")].push_back(name);
    }
  }
  for (auto& [class_name, names] : free_) {
    std::ranges::stable_sort(
        names, {}, [&](const std::string& name) { return inventory.volumes.at(name).provides.size; });
    const StorageClassObject* storage = find_in(inventory.storage_classes, class_name);
    if (storage == nullptr || !storage->waits_for_pod || !storage->driver.empty()) continue;
    for (LocalVolumes& group : group_local_volumes(inventory, class_name, names)) {
      for (const std::string& name : group.volumes) local_group_of_[name] = local_.size();
      local_.push_back(std::move(group));
    }
  }
  for (const auto& [name, claim] : inventory.volume_claims) existing_[name] = resolve(name, claim);
}

bool VolumeClaims::differ_by_pod(const PodTemplate& pod) const {
  return (!inventory_.volume_claims.empty() || !inventory_.volumes.empty()) &&
         std::ranges::any_of(pod.volumes,
                             [](const VolumeTemplate& volume) { return volume.naming != Naming::kClaim; });
}

void VolumeClaims::add_local_volumes(Node& node) const {
  for (const LocalVolumes& group : local_) {
    if (const Amount* count = group.by_hostname.find(node.labels.get(label::kHostname)))
      node.attach_limits[group.name] = *count;
  }
}

VolumeClaims::Mounts VolumeClaims::mounts_of(const PodTemplate& pod, const std::string& pod_name) {
  Mounts mounts;
  for (const VolumeTemplate& wanted : pod.volumes) {
    const ObjectName name{pod.shape.namespace_name, volume_claim_name(wanted, pod_name)};
    const Resolved* existing = find_in(existing_, name);
    const bool own = existing == nullptr && wanted.naming != Naming::kClaim;
    Resolved resolved{.unschedulable_reason = std::string(inventory_.absent)};
    if (existing != nullptr || own) resolved = own ? resolve(name, {wanted.spec}) : *existing;
    if (!own) resolved.volume.claim = name.name;
    resolved.volume.single_node &= !own;
    if (!resolved.unschedulable_reason.empty() && mounts.unschedulable_reason.empty()) {
      mounts.unschedulable_reason = concat(own ? "its volume claim template " : "its PersistentVolumeClaim ",
                                           own ? wanted.name : name.name, ' ', resolved.unschedulable_reason);
    }
    mounts.volumes.push_back(std::move(resolved.volume));
  }
  return mounts;
}

VolumeClaims::Resolved VolumeClaims::resolve(const ObjectName& name, const VolumeClaimObject& claim) {
  const std::string class_name = claim.spec.storage_class.value_or(default_class_);
  std::string volume = claim.spec.volume;
  if (const std::string* waiting = find_in(reserved_, name); volume.empty() && waiting != nullptr)
    volume = *waiting;
  Resolved resolved;
  if (!volume.empty()) {
    resolved = bound_to(volume);
  } else if (const std::string free = take_free_volume(claim.spec, class_name); !free.empty()) {
    resolved = given_free_volume(claim, free);
  } else {
    resolved = provisioned(claim, class_name);
    resolved.volume.single_node = attaches_to_one_node(claim.spec);
  }
  resolved.volume.single_pod = has_mode(claim.spec, "ReadWriteOncePod");
  if (claim.deleting) resolved.unschedulable_reason = "is being deleted";
  if (claim.lost) resolved.unschedulable_reason = "has lost its volume";
  return resolved;
}

VolumeClaims::Resolved VolumeClaims::bound_to(const std::string& volume_name) const {
  const VolumeObject* volume = find_in(inventory_.volumes, volume_name);
  if (volume == nullptr)
    return {.unschedulable_reason =
                concat("is bound to PersistentVolume ", volume_name, ", which ", inventory_.absent)};
  // Without a driver nothing is attached, as with NFS, and so nothing enforces the access mode.
  return {{.driver = volume->driver,
           .reachable_from = volume->reachable_from,
           .single_node = !volume->driver.empty() && attaches_to_one_node(volume->provides)},
          volume->deleting ? concat("is bound to PersistentVolume ", volume_name, ", which is being deleted")
                           : ""};
}

VolumeClaims::Resolved VolumeClaims::given_free_volume(const VolumeClaimObject& claim,
                                                       const std::string& volume_name) const {
  const std::size_t* group = find_in(local_group_of_, volume_name);
  if (group == nullptr) return bound_to(volume_name);
  const bool is_selected = inventory_.nodes.contains(claim.selected_node);
  return {{.driver = local_[*group].name,
           .reachable_from = is_selected ? only_node(claim.selected_node) : local_[*group].nodes(),
           .single_node = true}};
}

VolumeClaims::Resolved VolumeClaims::provisioned(const VolumeClaimObject& claim,
                                                 const std::string& class_name) {
  const bool zonal = !has_mode(claim.spec, "ReadWriteMany") && !has_mode(claim.spec, "ReadOnlyMany");
  if (!claim.spec.storage_class && inventory_.storage_classes.empty()) {
    notices_.assume("storage classes", {},
                    "the input has no StorageClass: assuming a default one that provisions a volume wherever "
                    "its pod lands");
    return {{.settles_in_one_zone = zonal}};
  }
  if (class_name.empty()) {
    return {.unschedulable_reason = claim.spec.storage_class
                                        ? "has no StorageClass, and no free PersistentVolume suits it"
                                        : "names no StorageClass, and none in the input is the default"};
  }
  const StorageClassObject* storage = find_in(inventory_.storage_classes, class_name);
  if (storage == nullptr)
    return {.unschedulable_reason = concat("needs StorageClass ", class_name, ", which ", inventory_.absent)};
  Resolved resolved{
      {.driver = storage->driver, .reachable_from = storage->topologies, .settles_in_one_zone = zonal}};
  if (storage->driver.empty()) {
    resolved.unschedulable_reason =
        concat("finds no free PersistentVolume, and StorageClass ", class_name, " provisions none");
  } else if (!storage->waits_for_pod) {
    resolved.unschedulable_reason = concat("is not bound yet, and StorageClass ", class_name,
                                           " binds Immediate, not WaitForFirstConsumer");
  } else if (inventory_.nodes.contains(claim.selected_node)) {
    resolved.volume.reachable_from = only_node(claim.selected_node);
  }
  return resolved;
}

std::string VolumeClaims::take_free_volume(const VolumeClaimSpec& spec, const std::string& class_name) {
  const auto of_class = free_.find(class_name);
  if (of_class == free_.end()) return "";
  // kube-scheduler has such a class provision a volume where no free one is, so a free one restricts nothing.
  const StorageClassObject* storage = find_in(inventory_.storage_classes, class_name);
  if (storage != nullptr && storage->waits_for_pod && !storage->driver.empty()) return "";
  std::vector<std::string>& names = of_class->second;
  const auto at = std::ranges::find_if(
      names, [&](const std::string& name) { return can_bind(inventory_.volumes.at(name), spec); });
  if (at == names.end()) return "";
  std::string taken = std::move(*at);
  names.erase(at);
  return taken;
}

}  // namespace nodesmith
