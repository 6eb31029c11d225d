#pragma once

#include <map>
#include <memory>
#include <vector>

#include "catalog/source.hpp"
#include "document/notices.hpp"
#include "loader/loaded_objects.hpp"
#include "manifests/manifests.hpp"

namespace nodesmith {

// The catalogs of one load, before overlays. Each is built when it is first needed.
class CatalogStore {
 public:
  // Every argument must outlive the store, which adds what it builds to the cache of `input`.
  CatalogStore(LoadedObjects& input, const Manifests& manifests, Notices& notices,
               const ReadControl* control);

  // For the pool at this position. Null if its NodeClass is of a kind that has no catalog.
  [[nodiscard]] std::shared_ptr<const Catalog> of_pool(std::size_t index);
  // Null if the input lacks it.
  [[nodiscard]] const ProviderObject* class_of(const NodePool& pool) const;

  // Warns of --region and --zones if no pool has used them. Throws InputError if the pools are of another
  // cloud.
  void check_asked_zones_were_used();

 private:
  void note_missing_class(std::size_t pool_index, const CatalogSource& source);

  LoadedObjects& input_;
  const Manifests& manifests_;
  Notices& notices_;
  const ReadControl* control_;
  std::set<std::string> running_types_;
  std::map<const Cloud*, std::vector<Zone>> zones_;
};

}  // namespace nodesmith
