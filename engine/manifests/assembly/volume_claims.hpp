#pragma once

#include <string>
#include <vector>

#include "document/notices.hpp"
#include "manifests/assembly/local_volumes.hpp"
#include "manifests/objects/inventory.hpp"

namespace nodesmith {

// Follows pods' volume claims to their PersistentVolumes and StorageClasses, to learn from which nodes each
// can be reached. An unbound claim takes the smallest free volume that it can bind, as in the cluster, so the
// order of calls matters. The inventory must outlive it, unchanged.
class VolumeClaims {
 public:
  struct Mounts {
    std::vector<Volume> volumes;
    std::string unschedulable_reason;

    auto operator<=>(const Mounts&) const = default;
  };

  VolumeClaims(const Inventory& inventory, Notices& notices);

  // Call once for each pod, since a claim that is yet to be made may take a free volume.
  [[nodiscard]] Mounts mounts_of(const PodTemplate& pod, const std::string& pod_name);
  // Whether mounts_of() may differ between two pods of the template.
  [[nodiscard]] bool differ_by_pod(const PodTemplate& pod) const;
  // Gives a node the limits that stand for its free local volumes.
  void add_local_volumes(Node& node) const;

 private:
  struct Resolved {
    Volume volume;
    std::string unschedulable_reason;  // Continues "its claim X ...".
  };

  [[nodiscard]] Resolved resolve(const ObjectName& name, const VolumeClaimObject& claim);
  [[nodiscard]] Resolved bound_to(const std::string& volume_name) const;
  [[nodiscard]] Resolved given_free_volume(const VolumeClaimObject& claim,
                                           const std::string& volume_name) const;
  [[nodiscard]] Resolved provisioned(const VolumeClaimObject& claim, const std::string& class_name);
  [[nodiscard]] std::string take_free_volume(const VolumeClaimSpec& spec, const std::string& class_name);

  const Inventory& inventory_;
  Notices& notices_;
  std::string default_class_;
  Namespaced<std::string> reserved_;       // Volumes, by the claim that they wait for.
  ByName<std::vector<std::string>> free_;  // Volumes by class, smallest first.
  std::vector<LocalVolumes> local_;
  ByName<std::size_t> local_group_of_;  // By volume.
  Namespaced<Resolved> existing_;
};

}  // namespace nodesmith
