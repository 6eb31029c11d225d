#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "document/source.hpp"
#include "loader/repricer.hpp"
#include "manifests/manifests.hpp"
#include "model/omission.hpp"
#include "model/problem.hpp"

// From the user's input to a Problem that can be solved. load() has the manifests layer read and assemble the
// objects, and then adds what depends on the provider: each pool's NodeClass and catalog, overlays, and the
// prices of existing nodes. Whatever it has to assume, it says in a Notice.
namespace nodesmith {

struct LoadedObjects;

struct LoadRequest {
  std::vector<Source> sources;
  // A KWOK file. It serves every pool, in place of the embedded catalogs.
  std::optional<Source> instance_types;
  std::vector<std::string> zones;  // Of a cloud's built-in catalog. Empty: see catalog/zones.hpp.
  std::optional<Source> scheduler_config;
  ReadControl* control = nullptr;  // Once its `stop` is set, load() throws Interrupted.
  bool editable = false;           // Keep the objects that were read, for loader/edits/edits.hpp.
  bool at_peak = false;            // Autoscalers are at their maximum, and each CronJob runs.
  // The manifests are applied to the cluster in the input: they replace its objects of the same names, and
  // running pods whose template has changed are made anew.
  bool rolls_out = false;
  std::vector<Omission> omitted;  // What the caller has left out of the sources.
  std::string region;             // Empty: the one that the input names, else its cloud's default.
  std::string price_folder;       // See CatalogCache.
  std::vector<PriceEdit> price_edits;
};

struct LoadedProblem {
  Problem problem;  // Every pool has a catalog. Pools that are offered the same types share one.
  std::vector<Notice> notices;
  SortedMap<std::int64_t> skipped_kinds;  // How many objects of each kind play no part in a plan.
  double load_seconds = 0;
  std::vector<std::string> pool_manifests;  // The JSON of each of the problem's pools.
  // Null unless it is editable, has a range, has pods of custom resources, or has Nodes and no NodePool.
  std::shared_ptr<const LoadedObjects> loaded_objects;
  std::vector<Omission> omitted;  // Sorted.
  std::vector<ReplicaRange> ranges;
  bool has_range = false;  // The peak has other pods than the least counts.
  bool at_peak = false;
  std::vector<std::string> hooks;  // These three are as in Manifests.
  SortedMap<std::string> assumptions;
  std::vector<std::int64_t> objects_by_source;
};

// Reads manifests, and completes them with catalogs, overlays, node prices and, if there is neither a
// NodePool nor a Node, a default pool. Throws InputError.
[[nodiscard]] LoadedProblem load(const LoadRequest& request);

// The problem that edited objects give.
[[nodiscard]] LoadedProblem rebuild(LoadedObjects input);

// The same input at the peak, or at the least counts.
[[nodiscard]] LoadedProblem with_peak(const LoadedProblem& loaded, bool at_peak);

struct LoadedCatalog {
  std::shared_ptr<const Catalog> catalog;
  std::vector<Notice> notices;
};

// That of the source of this name, with a default NodeClass, and the request's region, zones and prices. No
// name means the cloud of those, else EC2. Throws InputError.
[[nodiscard]] LoadedCatalog load_built_in_catalog(const std::string& provider,
                                                  const LoadRequest& request = {});
// A KWOK file of either form, or an export. Throws InputError.
[[nodiscard]] LoadedCatalog load_catalog_file(const Source& source);

}  // namespace nodesmith
