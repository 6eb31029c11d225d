#include "manifests/assembly/local_volumes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {
namespace {

const std::string* only_host_of(const VolumeObject& volume) {
  if (volume.reachable_from.size() != 1 || volume.reachable_from[0].size() != 1) return nullptr;
  const ValueSet* hosts = volume.reachable_from[0].find(label::kHostname);
  return hosts != nullptr && hosts->is_finite() && hosts->listed().size() == 1 ? hosts->listed().data()
                                                                               : nullptr;
}

std::set<VolumeClaimSpec> unbound_claims(const Inventory& inventory, const std::string& class_name) {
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

bool suits(const VolumeObject& volume, const VolumeClaimSpec& spec) {
  return volume.offer.size >= spec.size && volume.offer.block == spec.block &&
         std::ranges::includes(volume.offer.access_modes, spec.access_modes) &&
         spec.volume_labels.matches(volume.labels);
}

NodeTerms LocalVolumes::hosts() const {
  std::vector<std::string> names;
  for (const auto& [hostname, count] : by_hostname) names.push_back(hostname);
  return {Requirements{{std::string(label::kHostname), Operator::kIn, std::move(names)}}};
}

std::vector<LocalVolumes> group_local_volumes(const Inventory& inventory, const std::string& class_name,
                                              const std::vector<std::string>& free) {
  const std::set<VolumeClaimSpec> specs = unbound_claims(inventory, class_name);
  std::map<std::vector<bool>, LocalVolumes> by_claims_suited;
  for (const std::string& name : free) {
    const VolumeObject& volume = inventory.volumes.at(name);
    const std::string* host = only_host_of(volume);
    if (host == nullptr) continue;
    std::vector<bool> suited;
    suited.reserve(specs.size());
    for (const VolumeClaimSpec& spec : specs) suited.push_back(suits(volume, spec));
    LocalVolumes& group = by_claims_suited[suited];
    if (group.name.empty()) group.name = concat("free PersistentVolumes like ", name);
    group.volumes.push_back(name);
    ++group.by_hostname[*host];
  }
  std::vector<LocalVolumes> groups;
  for (auto& [suited, group] : by_claims_suited) {
    if (group.by_hostname.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace nodesmith
