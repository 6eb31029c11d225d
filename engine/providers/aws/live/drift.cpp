#include "providers/aws/live/drift.hpp"

#include <algorithm>

#include "catalog/ec2/labels.hpp"
#include "cluster/names.hpp"

namespace nodesmith::aws {

std::string Drift::reason(const NodeClaimRecord& claim) {
  const auto node_class = classes_.find(claim.spec->node_class.name);
  if (!node_class || node_class->error || node_class->record->meta.deleted) return "";
  const Labels& annotations = claim.meta.annotations;
  const Condition* so_far = claim.status.conditions.find(condition::kDrifted);
  std::string existing = so_far != nullptr ? so_far->reason : "";
  // Until another controller's claim is stamped anew, its Drifted condition holds.
  const bool ours = annotations.get(annotation::kClassHashVersion) == kClassHashVersion;
  const bool changed = annotations.get(annotation::kClassHash, node_class->hash) != node_class->hash;
  if (ours ? changed : existing == "NodeClassDrift") return "NodeClassDrift";

  const std::string type = claim.meta.labels.get(label::kInstanceType);
  if (!node_class->status.images.empty() && !claim.status.image_id.empty() && classes_.knows_type(type)) {
    const Image* image = classes_.image_for(*node_class, type);
    if (image == nullptr || image->id != claim.status.image_id) return "AMIDrift";
  }
  if (const Ec2Instance* instance = instances_.listed(instance_id_of(claim))) {
    if (std::string found = of_instance(*instance, *node_class); !found.empty()) return found;
  } else if (existing == "SecurityGroupDrift" || existing == "SubnetDrift" ||
             existing == "CapacityReservationDrift") {
    return existing;
  }
  const PlacementGroup* group = classes_.placement_group(node_class->name());
  if (group == nullptr && node_class->spec()["placementGroupSelector"]) return "";
  return claim.meta.labels.get(kPlacementGroupLabel) != (group != nullptr ? group->id : "")
             ? "PlacementGroupDrift"
             : "";
}

std::string Drift::of_instance(const Ec2Instance& instance, const Ec2Class& node_class) {
  const ClassStatus& status = node_class.status;
  std::vector<std::string> groups;
  groups.reserve(status.security_groups.size());
  for (const SecurityGroup& group : status.security_groups) groups.push_back(group.id);
  std::ranges::sort(groups);
  // An instance has no groups and no subnet only when it has no network interface.
  if (!groups.empty() && !instance.security_groups.empty() && groups != instance.security_groups)
    return "SecurityGroupDrift";
  if (!status.subnets.empty() && !instance.subnet.empty() &&
      std::ranges::count(status.subnets, instance.subnet, &Subnet::id) == 0)
    return "SubnetDrift";
  return has_lost_reservation(instance, node_class) ? "CapacityReservationDrift" : "";
}

// A reservation that ends leaves the status too, but its instances just go on demand. So only an instance
// that is seen in it afterwards has drifted.
bool Drift::has_lost_reservation(const Ec2Instance& instance, const Ec2Class& node_class) {
  if (instance.reservation.empty() || !context_.settings.reserved_capacity) return false;
  const std::pair key(node_class.name(), instance.reservation);
  if (std::ranges::count(node_class.status.reservations, instance.reservation, &Reservation::id) > 0) {
    unselected_since_.erase(key);
    return false;
  }
  return unselected_since_.emplace(key, context_.clock.now()).first->second < instance.described;
}

}  // namespace nodesmith::aws
