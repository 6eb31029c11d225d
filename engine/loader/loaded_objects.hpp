#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "catalog/cache.hpp"
#include "loader/repricer.hpp"
#include "manifests/objects/inventory.hpp"

namespace nodesmith {

// What edits have done that the inventory does not show. Writing the state needs it in order to make the same
// edits to the manifests.
struct EditRecord {
  bool any = false;
  std::map<std::string, std::string> given;  // The JSON of the objects that edits gave, by title.
  std::set<WorkloadKey> rescaled;
  // For each pod that was made as a copy, the name of the one that was read.
  Namespaced<std::string> originals;
};

// All that a problem is made from, as it was read. An edit changes a copy and builds the problem anew, so it
// gives just what edited manifests would.
struct LoadedObjects {
  std::shared_ptr<const Inventory> objects;  // Less the pools, which are edited often.
  ByName<PoolObject> pools;
  std::shared_ptr<const Catalog> catalog_file;
  std::vector<std::string> zones;  // As asked for.
  std::vector<PriceEdit> price_edits;
  std::vector<Notice> notices;  // Those of reading. Building gives the others again.
  SortedMap<std::int64_t> skipped;
  EditRecord edits;
  std::vector<Omission> omitted;  // These three are as in the LoadRequest.
  bool at_peak = false;
  bool rolls_out = false;
  std::vector<std::int64_t> objects_by_source;
  std::string region;  // As asked for.
  CatalogCache catalogs;
  ByName<Labels> adopted_nodes;  // Of node groups, with the labels that they have in a NodePool.
  bool counts_use = false;       // See count_use().
};

}  // namespace nodesmith
