#include "manifests/objects/inventory.hpp"

#include <unordered_set>
#include <utility>

#include "base/hashing.hpp"
#include "base/text.hpp"
#include "manifests/objects/shape_hash.hpp"

namespace nodesmith {

const PodTemplate* Inventory::keep(PodTemplate pod) {
  Hasher requests;
  for (const ContainerRequests& container : pod.requests.containers) {
    for (const auto& [name, quantity] : container.requests) requests.add(quantity.thousandths());
  }
  const std::uint64_t hash = rough_hash(pod.shape, requests.value());
  return &templates.emplace(hash, std::move(pod)).first->second;
}

std::string title_of(std::string_view kind, const ObjectName& name) {
  return concat(kind, ' ', name.namespace_name, name.namespace_name.empty() ? "" : "/", name.name);
}

SourceLocation Origin::location(std::string_view kind, const ObjectName& name, std::string field) const {
  return {*file, line, title_of(kind, name), std::move(field)};
}

void drop_unused_templates(Inventory& inventory) {
  std::unordered_set<const PodTemplate*> used(inventory.templates.size());
  for_each_template_use(inventory, [&](const PodTemplate* pod) { used.insert(pod); });
  std::erase_if(inventory.templates, [&](const auto& entry) { return !used.contains(&entry.second); });
}

}  // namespace nodesmith
