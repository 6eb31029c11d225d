#include <utility>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/disruption.hpp"
#include "manifests/objects/kinds.hpp"
#include "manifests/objects/service_mesh.hpp"
#include "manifests/values.hpp"

namespace nodesmith {

void read_pod_disruption_budget(const Object& object, Inventory& inventory, Notices& notices) {
  inventory.pdbs[object.name] = read_pdb(object.root, object.name.namespace_name, object.name.name, notices);
}

void read_namespace(const Object& object, Inventory& inventory, Notices& notices) {
  inventory.namespace_mesh_annotations[object.name.name] =
      read_mesh_annotations(object.metadata()["annotations"], notices);
  inventory.namespaces[object.name.name] = read_labels(object.metadata()["labels"]);
}

void read_limit_range(const Object& object, Inventory& inventory, Notices& notices) {
  Quantities defaults;
  object.spec().check_keys({"limits"}, notices);
  for (const Field limit : object.spec()["limits"].items()) {
    limit.check_keys({"type", "default", "defaultRequest", "min", "max", "maxLimitRequestRatio"}, notices);
    if (limit["type"].one_of({"Container", "Pod", "PersistentVolumeClaim", "openshift.io/Image",
                              "openshift.io/ImageStream"}) != 0)
      continue;
    // The API server fills in each of these from the one before it.
    for (const std::string_view source : {"min", "max", "default", "defaultRequest"}) {
      for (const auto& [name, quantity] : read_quantities(limit[source], notices)) defaults[name] = quantity;
    }
  }
  inventory.default_requests[object.name] = std::move(defaults);
}

void read_runtime_class(const Object& object, Inventory& inventory, Notices& notices) {
  const Field root = object.root;
  root.check_keys({"apiVersion", "kind", "metadata", "handler", "overhead", "scheduling"}, notices);
  root["overhead"].check_keys({"podFixed"}, notices);
  root["scheduling"].check_keys({"nodeSelector", "tolerations"}, notices);
  inventory.runtime_classes[object.name.name] = {
      read_quantities(root["overhead"]["podFixed"], notices),
      read_node_selector(root["scheduling"]["nodeSelector"]),
      read_tolerations(root["scheduling"]["tolerations"], notices)};
}

void read_priority_class(const Object& object, Inventory& inventory, Notices& notices) {
  const Field root = object.root;
  root.check_keys(
      {"apiVersion", "kind", "metadata", "value", "globalDefault", "description", "preemptionPolicy"},
      notices);
  inventory.priority_classes[object.name.name] = {root["value"].int_or(0),
                                                  root["globalDefault"].boolean_or(false),
                                                  root["preemptionPolicy"].text_or("") != "Never"};
}

void read_service(const Object& object, Inventory& inventory, Notices& /*notices*/) {
  if (inventory.default_spreads.empty()) return;  // Nothing else reads a Service.
  inventory.service_selectors[object.name] = read_labels(object.spec()["selector"]);
}

std::vector<SpreadConstraint> read_scheduler_config(Field root, Notices& notices) {
  root.check_keys({"podTopologySpread"}, notices);
  root["podTopologySpread"].check_keys({"defaultConstraints"}, notices);
  std::vector<SpreadConstraint> spreads;
  for (const Field item : root["podTopologySpread"]["defaultConstraints"].items()) {
    item["whenUnsatisfiable"].required();
    for (const Field selector : {item["labelSelector"], item["matchLabelKeys"]}) {
      if (selector)
        selector.fail("a default constraint takes its selector from each pod's Services and controller");
    }
    SpreadConstraint spread = read_spread_constraint(item, notices);
    for (const SpreadConstraint& other : spreads) {
      if (other.topology_key == spread.topology_key && other.required == spread.required) {
        item.fail("repeats the topologyKey and whenUnsatisfiable of another constraint");
      }
    }
    spreads.push_back(std::move(spread));
  }
  return spreads;
}

}  // namespace nodesmith
