#include "loader/catalog_store.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "catalog/zones.hpp"

namespace nodesmith {

CatalogStore::CatalogStore(LoadedObjects& input, const Manifests& manifests, Notices& notices,
                           const ReadControl* control)
    : input_(input),
      manifests_(manifests),
      notices_(notices),
      control_(control),
      running_types_(types_of_nodes(manifests.problem)) {
  if (!input.catalog_file) return;
  for (const ProviderObject& object : manifests.node_classes) {
    const CatalogSource* source = source_of_kind(object.kind);
    if (source == nullptr || source->facts.cloud == nullptr) continue;
    notices.assume("instance-type files", {.file = input_.catalog_file->name},
                   concat("its types are taken as they are written: no ", object.kind, " changes them"));
  }
}

std::shared_ptr<const Catalog> CatalogStore::of_pool(std::size_t index) {
  if (control_ != nullptr && control_->stop) throw Interrupted();
  if (input_.catalog_file) return input_.catalog_file;
  const NodePool& pool = manifests_.problem.pools[index];
  const CatalogSource* source = source_of_kind(pool.node_class.kind);
  if (source == nullptr) return nullptr;
  CatalogRequest request{.manifests = manifests_,
                         .zones_were_asked = !input_.zones.empty(),
                         .class_name = pool.node_class.name,
                         .pool = manifests_.pool_documents[index].root(),
                         .running_types = running_types_};
  if (const ProviderObject* object = class_of(pool)) request.node_class = object->document.root();
  if (!request.node_class) note_missing_class(index, *source);
  if (const Cloud* cloud = source->facts.cloud) {
    if (!zones_.contains(cloud))
      zones_[cloud] =
          choose_zones(*source, {input_.region, input_.zones}, manifests_, input_.catalogs, notices_);
    request.zones = zones_[cloud];
  }
  return source->catalog(request, input_.catalogs, notices_);
}

const ProviderObject* CatalogStore::class_of(const NodePool& pool) const {
  const auto at = std::ranges::find_if(manifests_.node_classes, [&](const ProviderObject& object) {
    return object.kind == pool.node_class.kind && object.name == pool.node_class.name;
  });
  return at != manifests_.node_classes.end() ? &*at : nullptr;
}

void CatalogStore::note_missing_class(std::size_t pool_index, const CatalogSource& source) {
  const NodeClassRef& ref = manifests_.problem.pools[pool_index].node_class;
  const SourceLocation& location = manifests_.pool_locations[pool_index];
  if (location.file.empty() && location.line == 0) return;  // An implied pool has said it already.
  std::vector<std::string> others;
  for (const ProviderObject& object : manifests_.node_classes) {
    if (object.kind == ref.kind) others.push_back(object.name);
  }
  const std::string_view defaults = source.facts.class_defaults;
  const std::string text = concat(ref.kind, ' ', ref.name, " is not in the input, so its defaults apply",
                                  defaults.empty() ? "" : ": ", defaults);
  if (const std::string hint = suggestion(ref.name, others); !hint.empty()) {
    notices_.warn("misspelt NodeClasses", location, text + hint);
  } else {
    notices_.assume("missing NodeClasses", location, text);
  }
}

void CatalogStore::check_asked_zones_were_used() {
  const bool is_region = !input_.region.empty();
  if (!is_region && input_.zones.empty()) return;
  const std::string& name = is_region ? input_.region : input_.zones.front();
  const CatalogSource* asked = is_region ? source_of_region(name) : source_of_zone(name);
  if (!zones_.empty() && asked != nullptr && !zones_.contains(asked->facts.cloud)) {
    throw InputError({.field = is_region ? "region" : "zones"},
                     concat(name, " is ", asked->facts.cloud->title, "'s, but the NodePools are ",
                            zones_.begin()->first->title, "'s"));
  }
  if (is_region && asked != nullptr && !input_.catalog_file)
    check_region_of_nodes(*asked->facts.cloud, name, manifests_.problem);
  // Without a pool, the region still prices the nodes that name none.
  const bool prices_nodes = is_region && manifests_.problem.pools.empty() && !input_.catalog_file;
  if (zones_.empty() && !prices_nodes) {
    notices_.warn("unused options", {},
                  concat(is_region ? "--region" : "--zones",
                         " has no effect, since no pool uses a cloud's built-in catalog"));
  }
}

}  // namespace nodesmith
