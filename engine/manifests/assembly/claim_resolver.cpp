#include "manifests/assembly/claim_resolver.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/device_selector.hpp"
#include "model/nvidia_gpus.hpp"

namespace nodesmith {
namespace {

// Any class serves a resource of this prefix and its own name.
constexpr std::string_view kClassResourcePrefix = "deviceclass.resource.kubernetes.io/";

// NVIDIA's driver tells its classes apart by a type. Other drivers mostly install one, named as they are.
std::string assumed_selector(const std::string& device_class) {
  static const std::map<std::string_view, std::string_view> kNvidiaTypes{
      {kNvidiaDriver, "gpu"}, {kMigClass, "mig"}, {"vfio.gpu.nvidia.com", "vfio"}};
  const std::string_view* type = find_in(kNvidiaTypes, device_class);
  if (type == nullptr) return concat("device.driver == '", device_class, '\'');
  return concat("device.driver == '", kNvidiaDriver, "' && device.attributes['", kNvidiaDriver,
                "'].type == '", *type, '\'');
}

}  // namespace

std::pair<std::string, const PodGroupObject*> pod_group_of(const PodShape& shape,
                                                           const Inventory& inventory) {
  if (!shape.in_scheduling_group) return {};
  std::string name = shape.gang.substr(shape.gang.find(' ') + 1);
  return {name, find_in(inventory.pod_groups, ObjectName{shape.namespace_name, name})};
}

ClaimResolver::ClaimResolver(const Inventory& inventory, ClaimPolicy policy, Notices& notices)
    : inventory_(inventory), policy_(policy), notices_(notices) {
  // Of several classes for one resource, the newest serves it.
  for (const auto& [name, device_class] : inventory.device_classes) {
    if (device_class.extended_resource.empty()) continue;
    std::string& known = class_of_resource_.try_emplace(device_class.extended_resource, name).first->second;
    if (device_class.created > inventory.device_classes.at(known).created) known = name;
  }
  if (policy != ClaimPolicy::kAsInFiles) return;
  for (const auto& entry : inventory.resource_claims) {
    const auto& [name, claim] = entry;
    if (!claim.made_for_pod.empty())
      made_for_pods_[{{name.namespace_name, claim.made_for_pod}, claim.name_in_pod}] = &entry;
  }
}

std::optional<std::vector<std::string>> ClaimResolver::selectors_of(const std::string& device_class) const {
  if (const DeviceClassObject* known = find_in(inventory_.device_classes, device_class))
    return known->selectors;
  if (policy_ != ClaimPolicy::kAsInFiles || device_class.find('.') == std::string::npos) return std::nullopt;
  return std::vector{assumed_selector(device_class)};
}

std::string ClaimResolver::add_class(DeviceRequest& request) const {
  const auto selectors = selectors_of(request.device_class);
  if (!selectors) return concat("needs DeviceClass ", request.device_class, ", which ", inventory_.absent);
  if (!inventory_.device_classes.contains(request.device_class)) {
    notices_.assume("DeviceClasses that are not in the input",
                    {.object = "DeviceClass " + request.device_class},
                    concat("is not in the input, so it is taken to select ", selectors->front()));
  }
  request.selectors.insert(request.selectors.begin(), selectors->begin(), selectors->end());
  request.class_selectors = static_cast<Index>(selectors->size());
  for (const std::string& expression : request.selectors) {
    if (const DeviceSelector selector(expression); !selector.complaint().empty())
      return concat("has a selector that ", selector.is_invalid() ? "cannot be read: " : "",
                    selector.complaint());
  }
  return "";
}

std::string ClaimResolver::where_else(const PodClaim& missing, const std::string& namespace_name) const {
  const auto& claims = inventory_.resource_claims;
  const auto& templates = inventory_.resource_claim_templates;
  if ((missing.is_template ? claims : templates).contains({namespace_name, missing.source}))
    return concat("; there is a ", missing.is_template ? "ResourceClaim" : "ResourceClaimTemplate",
                  " of that name");
  // A cluster's reasons go into events, which must not tell of other namespaces.
  if (policy_ != ClaimPolicy::kAsInFiles) return "";
  for (const auto& [name, object] : missing.is_template ? templates : claims) {
    if (name.name == missing.source)
      return concat(" for namespace ", namespace_name, ", only for ", name.namespace_name);
  }
  return missing.is_template ? "; if an operator makes it, as for a ComputeDomain, add it" : "";
}

std::string ClaimResolver::follow(const PodClaim& wanted, const ObjectName& pod, ResourceClaim& claim) const {
  if (policy_ == ClaimPolicy::kIgnore)
    return "is ignored, as --ignore-dra-requests is set or resource.k8s.io/v1 cannot be read";
  if (wanted.source.empty()) return "names no ResourceClaim or ResourceClaimTemplate under resourceClaims";
  const ObjectName source{pod.namespace_name, wanted.source};
  const ResourceClaimObject* object =
      find_in(wanted.is_template ? inventory_.resource_claim_templates : inventory_.resource_claims, source);
  if (!wanted.is_template) claim.name = wanted.source;
  // A waiting pod has the claim that was made for it. The successor of a running one gets a new claim.
  if (const auto* const* made =
          wanted.is_template ? find_in(made_for_pods_, std::pair(pod, wanted.name)) : nullptr) {
    const PodObject* known = find_in(inventory_.pods, pod);
    const bool waits = known != nullptr && known->node.empty();
    if (known != nullptr && (waits || object == nullptr)) object = &(*made)->second;
    if (waits && !object->node.empty()) claim.name = (*made)->first.name;
  }
  if (object == nullptr)
    return concat("needs ", wanted.is_template ? "ResourceClaimTemplate " : "ResourceClaim ", wanted.source,
                  ", which ", inventory_.absent, where_else(wanted, pod.namespace_name));
  claim.devices = object->spec;
  if (object->deleting) return "is being deleted";
  if (!object->unplanned.empty()) return object->unplanned;
  for (DeviceAlternatives& alternatives : claim.devices.requests) {
    for (DeviceRequest& request : alternatives) {
      if (std::string reason = add_class(request); !reason.empty()) return reason;
    }
  }
  return "";
}

// Where there are claims, a pod that asks for NVIDIA's resource takes one of the same cards.
std::string ClaimResolver::class_serving(const std::string& resource) const {
  if (resource.starts_with(kClassResourcePrefix)) return resource.substr(kClassResourcePrefix.size());
  if (const std::string* device_class = find_in(class_of_resource_, resource)) return *device_class;
  const bool has_claims = !inventory_.resource_claims.empty() || !inventory_.resource_claim_templates.empty();
  return resource == resource::kGpu && has_claims ? std::string(kNvidiaDriver) : "";
}

void ClaimResolver::add_claims(const PodTemplate& pod, const std::string& pod_name, PodShape& shape) const {
  const auto [group_name, group] = pod_group_of(shape, inventory_);
  for (const PodClaim& wanted : pod.claims) {
    ResourceClaim claim;
    if (group != nullptr && std::ranges::count(group->claims, wanted) > 0)
      claim.name = concat(group_name, '-', wanted.name);
    if (const std::string reason = follow(wanted, {shape.namespace_name, pod_name}, claim); !reason.empty()) {
      shape.has_unplanned_claims = true;
      shape.claims.clear();
      if (shape.unschedulable_reason.empty())
        shape.unschedulable_reason = concat("its resource claim ", wanted.name, ' ', reason);
      return;
    }
    if (claim.name.empty() || std::ranges::count(shape.claims, claim.name, &ResourceClaim::name) == 0)
      shape.claims.push_back(std::move(claim));
  }
  for (const auto& [name, amount] : shape.requests) {
    if (name.find('/') == std::string::npos || amount > kMostDevicesInAClaim) continue;
    const std::string device_class = class_serving(name);
    const auto selectors = device_class.empty() ? std::nullopt : selectors_of(device_class);
    if (!selectors) continue;
    const DeviceRequest request{.device_class = device_class,
                                .selectors = *selectors,
                                .count = static_cast<int>(amount),
                                .class_selectors = static_cast<Index>(selectors->size())};
    shape.claims.push_back({.devices = DeviceClaim{.requests = {{request}}, .extended_resource = name}});
  }
}

}  // namespace nodesmith
