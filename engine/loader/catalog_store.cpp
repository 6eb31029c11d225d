#include "loader/catalog_store.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/catalog.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/ec2/node_class_reader.hpp"
#include "catalog/kwok/catalog.hpp"
#include "loader/discovered_capacity.hpp"
#include "loader/zones.hpp"

namespace nodesmith {

CatalogStore::CatalogStore(LoadedObjects& input, const Manifests& manifests, Notices& notices,
                           const ReadControl* control)
    : input_(input), manifests_(manifests), notices_(notices), control_(control) {
  if (!input.catalog_file) return;
  if (std::ranges::count(manifests.node_classes, aws::kNodeClassKind, &ProviderObject::kind) > 0) {
    notices.assume("instance-type files", {.file = input_.catalog_file->name},
                   "its types are taken as they are written: no EC2NodeClass changes them");
  }
}

std::shared_ptr<const Catalog> CatalogStore::of_pool(std::size_t index) {
  if (control_ != nullptr && control_->stop) throw Interrupted();
  if (input_.catalog_file) return input_.catalog_file;
  const NodeClassRef& ref = manifests_.problem.pools[index].node_class;
  if (ref.kind == aws::kNodeClassKind) return ec2_of_pool(index);
  // A KWOKNodeClass has no field that changes a plan, but its absence is still worth a word.
  if (ref.kind == kwok::kNodeClassKind) std::ignore = find_class(index);
  return price_list(ref);
}

std::shared_ptr<const Catalog> CatalogStore::price_list(const NodeClassRef& ref) {
  if (input_.catalog_file) return input_.catalog_file;
  if (ref.kind == aws::kNodeClassKind) return ec2(aws::default_node_class(), zones());
  if (ref.kind != kwok::kNodeClassKind) return nullptr;
  if (!kwok_) kwok_ = std::make_shared<const Catalog>(kwok::generated_catalog());
  return kwok_;
}

const ProviderObject* CatalogStore::find_class(std::size_t pool_index) {
  const NodeClassRef& ref = manifests_.problem.pools[pool_index].node_class;
  std::vector<std::string> others;
  for (const ProviderObject& object : manifests_.node_classes) {
    if (object.kind == ref.kind && object.name == ref.name) return &object;
    if (object.kind == ref.kind) others.push_back(object.name);
  }
  const SourceLocation& location = manifests_.pool_locations[pool_index];
  if (location.file.empty() && location.line == 0) return nullptr;  // The default pool has said it already.
  const std::string text = concat(ref.kind, ' ', ref.name, " is not in the input, so its defaults apply",
                                  ref.kind == aws::kNodeClassKind ? ": AL2023 and a 20Gi volume" : "");
  if (const std::string hint = suggestion(ref.name, others); !hint.empty()) {
    notices_.warn("misspelt NodeClasses", location, text + hint);
  } else {
    notices_.assume("missing NodeClasses", location, text);
  }
  return nullptr;
}

std::shared_ptr<const Catalog> CatalogStore::ec2_of_pool(std::size_t index) {
  aws::NodeClass node_class = aws::default_node_class();
  std::vector<aws::Zone> with_subnets = zones();
  if (const ProviderObject* object = find_class(index)) {
    node_class = aws::read_node_class(object->document.root(), notices_);
    const std::vector<aws::Zone> known = aws::read_subnet_zones(object->document.root());
    if (!known.empty() && input_.zones.empty()) {
      std::erase_if(with_subnets, [&](const aws::Zone& zone) {
        return std::ranges::count(known, zone.name, &aws::Zone::name) == 0;
      });
    }
  }
  const std::string& name = manifests_.problem.pools[index].node_class.name;
  node_class.discovered_memory = discover_memory(name, manifests_, notices_);
  // Until v1, the kubelet was configured on the pool.
  if (index < manifests_.pool_documents.size()) {
    if (const Field kubelet =
            manifests_.pool_documents[index].root()["spec"]["template"]["spec"]["kubelet"]) {
      node_class.kubelet = aws::read_kubelet(kubelet, notices_);
    }
  }
  node_class.overheads.reserved_interfaces =
      discover_reserved_interfaces(name, node_class, manifests_, notices_);
  return ec2(std::move(node_class), std::move(with_subnets));
}

std::shared_ptr<const Catalog> CatalogStore::ec2(aws::NodeClass node_class, std::vector<aws::Zone> zones) {
  for (const Ec2Catalog& built : input_.ec2_catalogs) {
    if (built.node_class == node_class && built.zones == zones) return built.catalog;
  }
  auto catalog = std::make_shared<const Catalog>(aws::embedded_catalog(node_class, zones));
  input_.ec2_catalogs.push_back({std::move(node_class), std::move(zones), catalog});
  return catalog;
}

const std::vector<aws::Zone>& CatalogStore::zones() {
  if (!zones_) zones_ = choose_zones(input_.zones, manifests_, notices_);
  return *zones_;
}

}  // namespace nodesmith
