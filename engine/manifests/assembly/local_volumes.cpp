#include "manifests/assembly/local_volumes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {
namespace {

const std::string* only_hostname_of(const VolumeObject& volume) {
  if (volume.reachable_from.size() != 1 || volume.reachable_from[0].size() != 1) return nullptr;
  const ValueSet* names = volume.reachable_from[0].find(label::kHostname);
  return names != nullptr && names->is_finite() && names->listed().size() == 1 ? names->listed().data()
                                                                               : nullptr;
}

std::set<VolumeClaimSpec> unbound_volume_claims(const Inventory& inventory, const std::string& class_name) {
  std::set<VolumeClaimSpec> specs;
  const auto add = [&](const VolumeClaimSpec& spec) {
    if (spec.volume.empty() && spec.storage_class.value_or(class_name) == class_name) specs.insert(spec);
  };
  for (const auto& [name, claim] : inventory.volume_claims) add(claim.spec);
  for (const auto& [hash, pod] : inventory.templates) {
    for (const VolumeTemplate& volume : pod.volumes) {
      if (volume.naming != VolumeTemplate::Naming::kClaim) add(volume.spec);
    }
  }
  return specs;
}

}  // namespace

bool can_bind(const VolumeObject& volume, const VolumeClaimSpec& spec) {
  return volume.provides.size >= spec.size && volume.provides.block == spec.block &&
         std::ranges::includes(volume.provides.access_modes, spec.access_modes) &&
         spec.volume_labels.matches(volume.labels);
}

NodeTerms LocalVolumes::nodes() const {
  std::vector<std::string> names;
  for (const auto& [hostname, count] : by_hostname) names.push_back(hostname);
  return {Requirements{{std::string(label::kHostname), Operator::kIn, std::move(names)}}};
}

std::vector<LocalVolumes> group_local_volumes(const Inventory& inventory, const std::string& class_name,
                                              const std::vector<std::string>& free) {
  const std::set<VolumeClaimSpec> specs = unbound_volume_claims(inventory, class_name);
  std::map<std::vector<bool>, LocalVolumes> by_bindable_claims;
  for (const std::string& name : free) {
    const VolumeObject& volume = inventory.volumes.at(name);
    const std::string* hostname = only_hostname_of(volume);
    if (hostname == nullptr) continue;
    std::vector<bool> bindable;
    bindable.reserve(specs.size());
    for (const VolumeClaimSpec& spec : specs) bindable.push_back(can_bind(volume, spec));
    LocalVolumes& group = by_bindable_claims[bindable];
    if (group.name.empty()) group.name = concat("free PersistentVolumes like ", name);
    group.volumes.push_back(name);
    ++group.by_hostname[*hostname];
  }
  std::vector<LocalVolumes> groups;
  for (auto& [bindable, group] : by_bindable_claims) {
    if (group.by_hostname.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace nodesmith
