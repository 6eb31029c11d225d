#include <utility>

#include "manifests/objects/kinds.hpp"
#include "manifests/values.hpp"

// What containers use, and what is recommended for them. Only advice reads these.
namespace nodesmith {
namespace {

// The CPU and memory of each container in a list.
SortedMap<Resources> read_container_amounts(Field list, std::string_view name_key,
                                            std::string_view amounts_key) {
  SortedMap<Resources> containers;
  for (const Field container : list.items()) {
    Resources& amounts = containers[container[name_key].string()];
    for (const std::string_view name : {resource::kCpu, resource::kMemory}) {
      if (const Field amount = container[amounts_key][name])
        amounts[name] = amount_of(name, read_quantity(amount));
    }
  }
  return containers;
}

}  // namespace

void read_vertical_autoscaler(const Object& object, Inventory& inventory, Notices& /*notices*/) {
  inventory.recommendations.erase(object.name);
  SortedMap<Resources> containers = read_container_amounts(
      object.root["status"]["recommendation"]["containerRecommendations"], "containerName", "target");
  if (containers.empty()) return;
  const Field target = object.spec()["targetRef"].required();
  const WorkloadKind kind(group_of(target["apiVersion"].text_or("")), target["kind"].string());
  const ObjectName name{object.name.namespace_name, target["name"].string()};
  inventory.recommendations[object.name] = {WorkloadKey{kind, name}, std::move(containers)};
}

void read_pod_metrics(const Object& object, Inventory& inventory, Notices& /*notices*/) {
  inventory.pod_metrics[object.name] = read_container_amounts(object.root["containers"], "name", "usage");
}

}  // namespace nodesmith
