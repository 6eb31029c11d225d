#include "loader/load.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "loader/catalog_store.hpp"
#include "loader/node_prices.hpp"
#include "loader/pool_checks.hpp"
#include "loader/pools.hpp"
#include "loader/zones.hpp"
#include "manifests/manifests.hpp"
#include "manifests/values.hpp"
#include "model/text.hpp"
#include "providers/aws/catalog.hpp"
#include "providers/aws/labels.hpp"
#include "providers/kwok/catalog.hpp"
#include "providers/kwok/file.hpp"
#include "providers/overlay.hpp"
#include "providers/slips.hpp"

namespace nodesmith {
namespace {

// A pool of another provider launches nothing, as in Karpenter. If there is no other pool, no plan is worth
// making.
void set_catalogs(Manifests& manifests, CatalogStore& catalogs, Notices& notices) {
  std::vector<NodePool>& pools = manifests.problem.pools;
  for (std::size_t index = 0; index < pools.size(); ++index) pools[index].catalog = catalogs.of_pool(index);
  const bool any_usable =
      std::ranges::any_of(pools, [](const NodePool& pool) { return pool.catalog != nullptr; });
  for (std::size_t index = 0; index < pools.size(); ++index) {
    if (pools[index].catalog) continue;
    const std::string& kind = pools[index].node_class.kind;
    const std::string hint = suggestion(kind, std::array{aws::kNodeClassKind, kwok::kNodeClassKind});
    const std::string text =
        concat("no catalog is built in for ", kind, hint.empty() ? "; give one with --instance-types" : hint);
    Place place = manifests.pool_places[index];
    place.field = "spec.template.spec.nodeClassRef.kind";
    if (!any_usable) throw InputError(place, text);
    notices.warn("NodePools of other providers", place, concat("launches nothing: ", text));
    pools[index].catalog = std::make_shared<const Catalog>(Catalog{.name = kind});
  }
}

void overlay_catalogs(Manifests& manifests, Notices& notices) {
  std::vector<Overlay> overlays;
  for (const ProviderObject& object : manifests.node_overlays) {
    if (auto overlay = read_overlay(object.document.root(), notices)) overlays.push_back(std::move(*overlay));
  }
  if (overlays.empty()) return;

  std::vector<NodePool>& pools = manifests.problem.pools;
  std::vector<OverlayTarget> targets(pools.size());
  for (std::size_t index = 0; index < pools.size(); ++index) {
    Labels& labels = targets[index].labels;
    if (index < manifests.pool_documents.size()) {
      const Field written = manifests.pool_documents[index].root()["spec"]["template"]["metadata"]["labels"];
      for (const auto& [key, value] : read_labels(written)) labels[stable_key(key)] = value;
    }
    labels[label::kNodePool] = pools[index].name;
    targets[index].catalog = pools[index].catalog;
  }
  apply_overlays(overlays, targets, notices);
  for (std::size_t index = 0; index < pools.size(); ++index)
    pools[index].catalog = std::move(targets[index].catalog);
}

LoadedCatalog loaded(Catalog catalog, const Notices& notices) {
  return {std::make_shared<const Catalog>(std::move(catalog)), notices.list()};
}

}  // namespace

LoadedProblem load(const LoadRequest& request) {
  const auto start = std::chrono::steady_clock::now();
  Manifests manifests = read_manifests(
      request.sources, {.scheduler_config = request.scheduler_config, .control = request.control});
  Problem& problem = manifests.problem;
  const bool with_catalog_file = request.instance_types.has_value();

  Notices notices;
  if (problem.pools.empty() && manifests.deleting_pools == 0) {
    if (problem.nodes.empty()) {
      add_default_pool(manifests, with_catalog_file, notices);
    } else {
      notices.warn("missing pools", {}, "the input has Nodes but no NodePool, so nothing can be launched");
    }
  }
  complete_node_class_refs(manifests, with_catalog_file, notices);
  CatalogStore catalogs(request, manifests, notices);
  set_catalogs(manifests, catalogs, notices);
  overlay_catalogs(manifests, notices);
  check_pools(problem, manifests.pool_places, notices);
  price_nodes(problem, manifests.node_places, catalogs, notices);
  if (!request.zones.empty() && !catalogs.used_zones()) {
    notices.warn("unused options", {}, "--zones has no effect, since no pool uses the built-in EC2 catalog");
  }

  std::vector<std::string> pools = pool_manifests(manifests, with_catalog_file);
  std::vector<Notice> all = notices.list();
  all.insert(all.end(), manifests.notices.begin(), manifests.notices.end());
  std::ranges::stable_sort(all, {}, &Notice::kind);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  return {std::move(problem), std::move(all), std::move(manifests.skipped), took.count(), std::move(pools)};
}

LoadedCatalog load_ec2_catalog(const std::vector<std::string>& zones) {
  Notices notices;
  const std::vector<aws::Zone> chosen = choose_zones(zones, Manifests(), notices);
  return loaded(aws::embedded_catalog(aws::default_node_class(), chosen), notices);
}

LoadedCatalog load_kwok_catalog() { return loaded(kwok::generated_catalog(), Notices()); }

LoadedCatalog load_catalog_file(const Source& source) {
  Notices notices;
  Catalog catalog = kwok::read_catalog(source, notices);
  return loaded(std::move(catalog), notices);
}

}  // namespace nodesmith
