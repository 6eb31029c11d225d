#include <utility>

#include "manifests/objects/kinds.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

NodeObject read_node_fields(const Object& object, Notices& notices) {
  const Field status = object.root["status"];
  NodeObject read{
      .location = object.root.location(),
      .node = Node{.name = object.name.name,
                   .labels = read_labels(object.metadata()["labels"]),
                   .taints = read_taints(object.spec()["taints"], notices),
                   .capacity = read_resources(status["capacity"], notices),
                   .allocatable = read_resources(status["allocatable"], notices),
                   .deleting = object.is_deleting() || object.has_condition("InstanceTerminating"),
                   .do_not_disrupt = object.annotation(kDoNotDisrupt).text_or("") == "true",
                   .scale_down_disabled = object.annotation(kScaleDownDisabled).text_or("") == "true"}};
  read.memory_capacity = read.node.capacity.get(resource::kMemory);
  if (read.node.allocatable.empty()) read.node.allocatable = read.node.capacity;
  if (read.node.capacity.empty()) read.node.capacity = read.node.allocatable;
  return read;
}

}  // namespace

void read_node(const Object& object, Inventory& inventory, Notices& notices) {
  const Field spec = object.spec();
  spec.check_keys(
      {"providerID", "taints", "unschedulable", "podCIDR", "podCIDRs", "configSource", "externalID"},
      notices);
  NodeObject node = read_node_fields(object, notices);
  node.provider_id = spec["providerID"].text_or("");
  node.cordoned = spec["unschedulable"].boolean_or(false);
  node.node.ready = object.root["status"]["conditions"].items().empty() || object.has_condition("Ready");
  inventory.nodes[object.name.name] = std::move(node);
}

void read_node_claim(const Object& object, Inventory& inventory, Notices& notices) {
  NodeObject claim = read_node_fields(object, notices);
  claim.provider_id = object.root["status"]["providerID"].text_or("");
  claim.image_id = object.root["status"]["imageID"].text_or("");
  claim.node_name = object.root["status"]["nodeName"].string_or("");
  claim.startup_taints = read_taints(object.spec()["startupTaints"], notices);
  inventory.node_claims[object.name.name] = std::move(claim);
}

void read_csi_node(const Object& object, Inventory& inventory, Notices& notices) {
  SortedMap<Amount> limits;
  object.spec().check_keys({"drivers"}, notices);
  for (const Field driver : object.spec()["drivers"].items()) {
    driver.check_keys({"name", "nodeID", "topologyKeys", "allocatable"}, notices);
    driver["allocatable"].check_keys({"count"}, notices);
    if (const Field count = driver["allocatable"]["count"])
      limits[driver["name"].string()] = count.int_or(0, 0);
  }
  inventory.attach_limits[object.name.name] = std::move(limits);
}

}  // namespace nodesmith
