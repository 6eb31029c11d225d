#include <algorithm>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/kinds.hpp"
#include "model/device_selector.hpp"

// What makes resource claims: DeviceClasses, ResourceClaims, their templates, and PodGroups.
namespace nodesmith {
namespace {

// The API server's limit on requests, selectors and constraints.
constexpr std::size_t kMostClaimEntries = 32;

Field::Children limited_items(Field list) {
  if (list.items().size() > kMostClaimEntries)
    list.fail(concat("has more than ", kMostClaimEntries, " entries"));
  return list.items();
}

// What a cluster has stored is valid, even if it seems not to us.
std::vector<std::string> read_selectors(Field list, const Object& object, Notices& notices) {
  std::vector<std::string> expressions;
  for (const Field selector : limited_items(list)) {
    selector.check_keys({"cel"}, notices);
    const Field expression = selector["cel"].required()["expression"];
    const DeviceSelector parsed(expressions.emplace_back(expression.text()));
    if (parsed.is_invalid() && !object.is_from_cluster()) expression.fail(parsed.complaint());
  }
  return expressions;
}

class ClaimSpecReader {
 public:
  ClaimSpecReader(const Object& object, Notices& notices) : object_(object), notices_(notices) {}

  ResourceClaimObject read(Field spec) && {
    spec.check_keys({"devices"}, notices_);
    const Field devices = spec["devices"];
    check_keys(devices, {"requests", "constraints", "config"});
    for (const Field request : limited_items(devices["requests"])) add_request(request);
    for (const Field constraint : limited_items(devices["constraints"])) add_constraint(constraint);
    return std::move(claim_);
  }

 private:
  void not_planned(std::string_view feature) {
    if (claim_.unplanned.empty()) claim_.unplanned = concat("uses ", feature, ", which is not planned");
  }

  // An unknown field may change which devices are given.
  void check_keys(Field map, std::initializer_list<std::string_view> known) {
    map.check_keys(known, notices_);
    for (const Field entry : map.entries()) {
      const auto is_it = [&](std::string_view key) { return equal_ignoring_case(key, entry.key()); };
      if (entry && std::ranges::none_of(known, is_it))
        not_planned(concat("the unknown field ", printable(entry.key())));
    }
  }

  DeviceRequest read_request(Field request) {
    check_keys(request, {"name", "deviceClassName", "selectors", "allocationMode", "count", "adminAccess",
                         "tolerations", "capacity"});
    if (request["adminAccess"].boolean_or(false)) not_planned("adminAccess");
    if (!request["capacity"]["requests"].entries().empty()) not_planned("consumable capacity");
    const Field mode = request["allocationMode"];
    const bool takes_all = mode && mode.one_of({"ExactCount", "All"}) == 1;
    const int count = request["count"].int_or(0, 0);
    if (takes_all && count > 0) request["count"].fail("must not be set with allocationMode: All");
    if (count > kMostDevicesInAClaim)
      not_planned(concat("more than the ", kMostDevicesInAClaim, " devices that a claim can have"));
    return {.device_class = read_class_name(request["deviceClassName"]),
            .selectors = read_selectors(request["selectors"], object_, notices_),
            .count = takes_all ? kAllDevices : std::max(count, 1),
            .tolerations = read_tolerations(request["tolerations"], notices_)};
  }

  static std::string read_class_name(Field field) {
    std::string name = field.string();
    if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") != std::string::npos)
      field.fail_expecting("the name of a DeviceClass, such as gpu.nvidia.com");
    return name;
  }

  void add_request(Field request) {
    const std::string name = request["name"].string();
    if (std::ranges::count(names_, name, [](const auto& each) { return each.front(); }) > 0)
      request["name"].fail(concat("there are two requests named ", name));
    std::vector<std::string>& names = names_.emplace_back(1, name);
    DeviceAlternatives& alternatives = claim_.spec.requests.emplace_back();
    for (const Field alternative : limited_items(request["firstAvailable"])) {
      names.push_back(concat(name, '/', alternative["name"].string()));
      alternatives.push_back(read_request(alternative));
      // Before Kubernetes 1.36, kube-scheduler mistakes such an alternative for the first after one device.
      if (alternatives.size() > 1 && alternatives.back().count == kAllDevices)
        not_planned("allocationMode: All in a later entry of firstAvailable");
    }
    if (request["exactly"] || !alternatives.empty())
      check_keys(request, {"name", "exactly", "firstAvailable"});
    if (!alternatives.empty()) {
      if (request["exactly"]) request.fail("may have only one of exactly and firstAvailable");
      return;
    }
    // v1beta1 has no `exactly`.
    const bool is_flat = !request["exactly"] && object_.root.text_at("apiVersion").ends_with("/v1beta1");
    if (!is_flat && request["deviceClassName"] && !request["exactly"])
      request["deviceClassName"].fail("belongs under `exactly`, in any version after v1beta1");
    alternatives.push_back(read_request(is_flat ? request : request["exactly"].required()));
    names.push_back(name);
  }

  void add_constraint(Field constraint) {
    check_keys(constraint, {"requests", "matchAttribute", "distinctAttribute"});
    if (constraint["distinctAttribute"]) return not_planned("distinctAttribute");
    const auto position = static_cast<Index>(claim_.spec.matched_attributes.size());
    const Field attribute = constraint["matchAttribute"];
    if (claim_.spec.matched_attributes.emplace_back(attribute.string()).find('/') == std::string::npos)
      attribute.fail_expecting("an attribute with its domain, such as gpu.nvidia.com/parentUUID");
    const std::vector<std::string> named = read_strings(constraint["requests"]);
    for (const Field name : constraint["requests"].items()) {
      const auto has_it = [&](const auto& names) { return std::ranges::count(names, name.text()) > 0; };
      if (std::ranges::none_of(names_, has_it)) name.fail("the claim has no request of this name");
    }
    for (std::size_t request = 0; request < names_.size(); ++request) {
      const std::vector<std::string>& names = names_[request];
      for (std::size_t at = 1; at < names.size(); ++at) {
        if (named.empty() ||
            std::ranges::count(named, names.front()) + std::ranges::count(named, names[at]) > 0)
          claim_.spec.requests[request][at - 1].constraints.push_back(position);
      }
    }
  }

  const Object& object_;
  Notices& notices_;
  ResourceClaimObject claim_;
  std::vector<std::vector<std::string>> names_;  // Of each request, and then of each of its alternatives.
};

// Empty unless the selector names one node, as it does for devices that are in a node.
std::string only_node_of(Field selector, Notices& notices) {
  const NodeTerms terms = read_node_terms(selector, notices);
  if (terms.size() != 1) return "";
  for (const std::string_view key : {label::kNodeName, label::kHostname}) {
    const ValueSet* names = terms.front().find(key);
    if (names != nullptr && names->is_finite() && names->listed().size() == 1) return names->listed().front();
  }
  return "";
}

void read_allocation(const Object& object, ResourceClaimObject& claim, Notices& notices) {
  const Field status = object.root["status"];
  if (!status["allocation"]) return;
  claim.node = only_node_of(status["allocation"]["nodeSelector"], notices);
  claim.allocation = {object.name.namespace_name, object.name.name};
  for (const Field result : status["allocation"]["devices"]["results"].items()) {
    if (!result["adminAccess"].boolean_or(false))
      claim.allocation.devices.emplace_back(result["driver"].string(), result["device"].string());
  }
  for (const Field consumer : status["reservedFor"].items()) {
    if (consumer["resource"].text_or("pods") == "pods")
      claim.allocation.pods.push_back(consumer["name"].string());
  }
  if (claim.node.empty() && !claim.spec.requests.empty())
    claim.unplanned = "has devices that are in no one node, which are not planned";
}

}  // namespace

void read_device_class(const Object& object, Inventory& inventory, Notices& notices) {
  const Field spec = object.spec();
  spec.check_keys({"selectors", "config", "extendedResourceName"}, notices);
  inventory.device_classes[object.name.name] = {read_selectors(spec["selectors"], object, notices),
                                                spec["extendedResourceName"].string_or(""),
                                                object.metadata()["creationTimestamp"].string_or("")};
}

void read_device_taint_rule(const Object& object, Inventory& /*inventory*/, Notices& notices) {
  if (const Field taint = object.spec()["taint"]; taint.text_at("effect") != "None")
    notices.warn("DeviceTaintRules", taint.location(),
                 "is not applied, so pods may be planned for the devices that it taints");
}

void read_pod_group(const Object& object, Inventory& inventory, Notices& notices) {
  inventory.pod_groups[object.name] = {.is_gang = !object.spec()["schedulingPolicy"]["basic"],
                                       .claims = read_pod_claims(object.spec()["resourceClaims"], notices)};
}

void read_resource_claim(const Object& object, Inventory& inventory, Notices& notices) {
  ResourceClaimObject claim = ClaimSpecReader(object, notices).read(object.spec());
  read_allocation(object, claim, notices);
  claim.deleting = object.is_deleting();
  if (const Owner owner = object.owner(); owner.kind == "Pod") {
    claim.made_for_pod = owner.name;
    claim.name_in_pod = object.annotation(kPodClaimName).string_or("");
  }
  inventory.resource_claims[object.name] = std::move(claim);
}

void read_resource_claim_template(const Object& object, Inventory& inventory, Notices& notices) {
  object.spec().required().check_keys({"metadata", "spec"}, notices);
  inventory.resource_claim_templates[object.name] =
      ClaimSpecReader(object, notices).read(object.spec()["spec"].required());
}

}  // namespace nodesmith
