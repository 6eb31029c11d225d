#include "loader/discovered_memory.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "model/text.hpp"
#include "providers/aws/embedded_facts.hpp"
#include "providers/aws/labels.hpp"
#include "providers/aws/node_class_reader.hpp"
#include "providers/slips.hpp"

namespace nodesmith {
namespace {

std::vector<aws::Image> images_of(const ProviderObject& node_class) {
  Notices unheard;
  return aws::read_status_images(node_class.document.root(), unheard);
}

std::set<std::string> ids_of(const std::vector<aws::Image>& images) {
  std::set<std::string> ids;
  for (const aws::Image& image : images) ids.insert(image.id);
  return ids;
}

std::string class_of(const Node& node, const Problem& problem) {
  if (const std::string* name = node.labels.find(aws::kNodeClassLabel)) return *name;
  const auto pool = std::ranges::find(problem.pools, node.pool, &NodePool::name);
  return pool != problem.pools.end() && pool->node_class.kind == aws::kNodeClassKind ? pool->node_class.name
                                                                                     : "";
}

bool is_selected(const std::string& image_id, const std::string& type,
                 const std::vector<aws::Image>& images) {
  if (image_id.empty() || images.empty()) return true;
  const std::vector<aws::TypeFacts>& types = aws::EmbeddedFacts::get().types();
  const auto facts = std::ranges::find(types, type, &aws::TypeFacts::name);
  if (facts == types.end()) return false;
  // Images differ by architecture and devices, and not within one class by the system.
  const Requirements labels = aws::labels_of(*facts, aws::AmiFamily::kAl2023);
  const auto selected = std::ranges::find_if(images, [&](const aws::Image& image) {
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
  std::vector<aws::Image> images;
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.kind == aws::kNodeClassKind && object.name == node_class) images = images_of(object);
  }
  std::set<std::string> alike{node_class};
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.kind == aws::kNodeClassKind && !images.empty() && ids_of(images_of(object)) == ids_of(images))
      alike.insert(object.name);
  }

  SortedMap<Amount> memory;
  for (std::size_t index = 0; index < manifests.node_reports.size(); ++index) {
    const Node& node = manifests.problem.nodes[index];
    const auto& [image_id, bytes] = manifests.node_reports[index];
    const std::string type = node.labels.get(label::kInstanceType);
    if (bytes <= 0 || type.empty() || memory.get(type, kMostAmount) <= bytes) continue;
    if (alike.contains(class_of(node, manifests.problem)) && is_selected(image_id, type, images))
      memory[type] = bytes;
  }
  std::vector<std::string> types;
  for (const auto& [type, bytes] : memory) types.push_back(type);
  if (!types.empty()) {
    notices.assume("NodeClasses with discovered memory",
                   {.object = concat(aws::kNodeClassKind, ' ', node_class)},
                   concat("new nodes of type ", list_some(types),
                          " get the memory that its Nodes show, not the estimate"));
  }
  return memory;
}

}  // namespace nodesmith
