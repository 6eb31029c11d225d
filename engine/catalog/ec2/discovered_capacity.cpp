#include "catalog/ec2/discovered_capacity.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/ec2/node_class_reader.hpp"

namespace nodesmith::aws {
namespace {

std::vector<Image> images_of(const ProviderObject& node_class) {
  Notices ignored;
  return read_status_images(node_class.document.root(), ignored);
}

std::set<std::string> ids_of(const std::vector<Image>& images) {
  std::set<std::string> ids;
  for (const Image& image : images) ids.insert(image.id);
  return ids;
}

std::string class_of(const Node& node, const Problem& problem) {
  if (const std::string* name = node.labels.find(kNodeClassLabel)) return *name;
  const auto pool = std::ranges::find(problem.pools, node.pool, &NodePool::name);
  return pool != problem.pools.end() && pool->node_class.kind == kNodeClassKind ? pool->node_class.name : "";
}

// 0 if no number gives that capacity.
int interfaces_behind(Amount pods, const TypeFacts& type, NodeClass node_class) {
  int& reserved = node_class.overheads.reserved_interfaces;
  for (reserved = 0; reserved < type.network.default_card_interfaces; ++reserved) {
    if (capacity_of(type, node_class).get(resource::kPods) == pods) return reserved;
  }
  return 0;
}

bool is_selected(const std::string& image_id, const std::string& type, const std::vector<Image>& images) {
  if (image_id.empty() || images.empty()) return true;
  const TypeFacts* facts = EmbeddedFacts::get().type(type);
  if (facts == nullptr) return false;
  // Images differ by architecture and devices, and not within one class by the system.
  const Requirements labels = labels_of(*facts, AmiFamily::kAl2023);
  const auto selected = std::ranges::find_if(images, [&](const Image& image) {
    return std::ranges::all_of(image.runs_on, [&](const auto& entry) {
      const ValueSet* values = labels.find(entry.first);
      return entry.first == label::kOs || entry.first == label::kWindowsBuild || values == nullptr ||
             values->overlaps(entry.second);
    });
  });
  return selected != images.end() && selected->id == image_id;
}

}  // namespace

SortedMap<Amount> discover_memory(const std::string& node_class, const Manifests& manifests,
                                  Notices& notices) {
  if (manifests.node_reports.empty()) return {};
  std::vector<Image> images;
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.kind == kNodeClassKind && object.name == node_class) images = images_of(object);
  }
  std::set<std::string> alike{node_class};
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.kind == kNodeClassKind && !images.empty() && ids_of(images_of(object)) == ids_of(images))
      alike.insert(object.name);
  }

  SortedMap<Amount> memory;
  for (NodeIndex index = 0; index < manifests.node_reports.size(); ++index) {
    const Node& node = manifests.problem.nodes[index];
    const auto& [image_id, bytes, provider_id] = manifests.node_reports[index];
    const std::string type = node.labels.get(label::kInstanceType);
    if (bytes <= 0 || type.empty() || memory.get(type, kMostAmount) <= bytes) continue;
    if (alike.contains(class_of(node, manifests.problem)) && is_selected(image_id, type, images))
      memory[type] = bytes;
  }
  std::vector<std::string> types;
  for (const auto& [type, bytes] : memory) types.push_back(type);
  if (!types.empty()) {
    notices.assume("NodeClasses with discovered memory", {.object = concat(kNodeClassKind, ' ', node_class)},
                   concat("new nodes of type ", list_some(types),
                          " get the memory that its Nodes show, not the estimate"));
  }
  return memory;
}

int discover_reserved_interfaces(const std::string& name, const NodeClass& node_class,
                                 const Manifests& manifests, Notices& notices) {
  if (node_class.kubelet.max_pods || is_windows(node_class.family)) return 0;
  int reserved = manifests.custom_networking ? 1 : 0;
  std::string evidence = "the VPC CNI has custom networking on";
  std::set<std::pair<std::string, Amount>> seen;
  for (const Node& node : manifests.problem.nodes) {
    const std::string type = node.labels.get(label::kInstanceType);
    const Amount pods = node.capacity.get(resource::kPods);
    if (class_of(node, manifests.problem) != name || !seen.emplace(type, pods).second) continue;
    const TypeFacts* facts = EmbeddedFacts::get().type(type);
    const int shown = facts == nullptr ? 0 : interfaces_behind(pods, *facts, node_class);
    if (shown <= reserved) continue;
    reserved = shown;
    evidence = concat("Node ", node.name, " of type ", type, " holds ", pods, " pods");
  }
  if (reserved > 0) {
    notices.assume("NodeClasses with reserved interfaces", {.object = concat(kNodeClassKind, ' ', name)},
                   concat(evidence, ", so new nodes are taken to have ", reserved, " network interface",
                          reserved == 1 ? "" : "s", " without addresses for pods"));
  }
  return reserved;
}

}  // namespace nodesmith::aws
