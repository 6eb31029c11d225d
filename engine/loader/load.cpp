#include "loader/load.hpp"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <iterator>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/ec2/node_class_reader.hpp"
#include "catalog/file/reader.hpp"
#include "catalog/overlay.hpp"
#include "catalog/source.hpp"
#include "catalog/zones.hpp"
#include "document/json_text.hpp"
#include "document/scalars.hpp"
#include "loader/catalog_store.hpp"
#include "loader/cloud_daemons.hpp"
#include "loader/devices.hpp"
#include "loader/gpu_checks.hpp"
#include "loader/gpu_labels.hpp"
#include "loader/loaded_objects.hpp"
#include "loader/measured_use.hpp"
#include "loader/node_prices.hpp"
#include "loader/pool_checks.hpp"
#include "loader/pools.hpp"
#include "manifests/assembly/admission.hpp"
#include "manifests/manifests.hpp"
#include "manifests/values.hpp"
#include "model/gpu_shares.hpp"

namespace nodesmith {
namespace {

// A pool of another provider launches nothing, as in Karpenter. If there is no other pool, no plan is worth
// making.
void set_catalogs(Manifests& manifests, CatalogStore& catalogs, Notices& notices) {
  std::vector<NodePool>& pools = manifests.problem.pools;
  std::vector<std::string_view> kinds;
  for (const CatalogSource* source : catalog_sources()) kinds.push_back(source->facts.kind);
  for (std::size_t index = 0; index < pools.size(); ++index) {
    NodePool& pool = pools[index];
    pool.catalog = catalogs.of_pool(index);
    const CatalogSource* source = source_of_kind(pool.node_class.kind);
    if (const ProviderObject* node_class = catalogs.class_of(pool);
        node_class != nullptr && source != nullptr)
      std::ranges::copy(source->taints(pool, node_class->document.root()), std::back_inserter(pool.taints));
  }
  const bool any_usable =
      std::ranges::any_of(pools, [](const NodePool& pool) { return pool.catalog != nullptr; });
  for (std::size_t index = 0; index < pools.size(); ++index) {
    if (pools[index].catalog) continue;
    const std::string& kind = pools[index].node_class.kind;
    const std::string hint = suggestion(kind, kinds);
    const std::string text =
        concat("no catalog is built in for ", kind, hint.empty() ? "; give one with --instance-types" : hint);
    SourceLocation location = manifests.pool_locations[index];
    location.field = "spec.template.spec.nodeClassRef.kind";
    if (!any_usable) throw InputError(location, text);
    notices.warn("NodePools of other providers", location, concat("launches nothing: ", text));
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
    const Field written = manifests.pool_documents[index].root()["spec"]["template"]["metadata"]["labels"];
    for (const auto& [key, value] : read_labels(written)) labels[stable_key(key)] = value;
    labels[label::kNodePool] = pools[index].name;
    targets[index].catalog = pools[index].catalog;
  }
  apply_overlays(overlays, targets, notices);
  for (std::size_t index = 0; index < pools.size(); ++index)
    pools[index].catalog = std::move(targets[index].catalog);
}

using Stopwatch = std::chrono::steady_clock;

// Everything after assembly. `start` is when the load began.
LoadedProblem complete(Manifests manifests, LoadedObjects input, Notices& notices, const ReadControl* control,
                       Stopwatch::time_point start) {
  Problem& problem = manifests.problem;
  add_implied_pools(manifests, input, notices);
  complete_node_class_refs(manifests, input, notices);
  CatalogStore catalogs(input, manifests, notices, control);
  set_catalogs(manifests, catalogs, notices);
  catalogs.check_asked_zones_were_used();
  add_feature_discovery_labels(problem, notices);  // Before an overlay can multiply the GPUs.
  overlay_catalogs(manifests, notices);
  Repricer repricer(input.price_edits);
  for (NodePool& pool : problem.pools) pool.catalog = repricer.apply(pool.catalog);
  complete_devices(problem, notices);
  check_pools(problem, manifests.pool_locations, notices);
  check_gpu_models(problem, notices);
  add_cloud_daemons(problem, notices);
  price_nodes(manifests, input, repricer, notices);
  if (has_gpu_shares(problem)) count_gpus_in_shares(problem);
  if (input.counts_use) count_use(problem, *input.objects, notices);
  input.catalogs.price_folder.clear();  // An edit reads no file.

  for (const Omission& omission : input.omitted) {
    notices.warn("objects whose pods are left out", {.object = omission.object}, omission.reason);
    manifests.omitted.push_back(omission);
  }
  sort_unique(manifests.omitted);

  std::vector<std::string> pools;
  pools.reserve(manifests.pool_documents.size());
  for (const Document& document : manifests.pool_documents) pools.push_back(to_json(document.root()));
  std::vector<Notice> all = notices.list();
  all.insert(all.end(), manifests.notices.begin(), manifests.notices.end());
  std::ranges::stable_sort(all, {}, &Notice::kind);
  const double seconds = std::chrono::duration<double>(Stopwatch::now() - start).count();
  LoadedProblem result{std::move(problem), std::move(all), input.skipped, seconds, std::move(pools)};
  result.omitted = std::move(manifests.omitted);
  result.ranges = std::move(manifests.ranges);
  result.has_range = manifests.has_range;
  result.hooks = std::move(manifests.hooks);
  result.assumptions = std::move(manifests.assumptions);
  result.objects_by_source = input.objects_by_source;
  result.at_peak = input.at_peak;
  if (input.objects) result.loaded_objects = std::make_shared<const LoadedObjects>(std::move(input));
  return result;
}

bool offers_windows_addresses(const Inventory& objects, const Catalog* catalog_file) {
  if (catalog_file != nullptr) {
    return std::ranges::any_of(catalog_file->types, [](const InstanceType& type) {
      return type.allocatable.contains(kWindowsAddress);
    });
  }
  return std::ranges::any_of(objects.node_classes, [](const auto& entry) {
    Notices ignored;
    try {
      return entry.second.kind == aws::kNodeClassKind &&
             aws::is_windows(aws::read_node_class(entry.second.document.root(), ignored).family);
    } catch (const InputError&) {
      return false;  // It is reported later, if a pool uses it.
    }
  });
}

AssemblyOptions assembly_options(const LoadedObjects& input, const Inventory& objects,
                                 const ReadControl* control) {
  return {control, input.at_peak, input.rolls_out,
          offers_windows_addresses(objects, input.catalog_file.get())};
}

}  // namespace

LoadedProblem load(const LoadRequest& request) {
  const auto start = Stopwatch::now();
  LoadedObjects input{.zones = request.zones,
                      .price_edits = request.price_edits,
                      .omitted = request.omitted,
                      .at_peak = request.at_peak,
                      .rolls_out = request.rolls_out,
                      .region = request.region};
  input.catalogs.price_folder = request.price_folder;
  if (!request.instance_types) check_asked_zones({request.region, request.zones}, input.catalogs);
  auto objects = std::make_shared<Inventory>();
  Notices of_manifests;
  Manifests manifests = read_inventory(
      request.sources, {request.scheduler_config, request.control, request.at_peak, request.rolls_out},
      *objects, of_manifests);
  input.notices = of_manifests.list();
  input.skipped = manifests.skipped;
  input.objects_by_source = manifests.objects_by_source;
  Notices notices;
  if (request.instance_types) {
    input.catalog_file = std::make_shared<const Catalog>(
        kwok::read_catalog(*request.instance_types, notices, request.control));
    std::ranges::copy(notices.list(), std::back_inserter(input.notices));
  }
  assemble(*objects, *objects, manifests, of_manifests, assembly_options(input, *objects, request.control));
  manifests.notices = of_manifests.list();
  input.pools = std::exchange(objects->pools, {});
  // The other end of a range is built from the objects, and so are the pods of a written state.
  const bool has_pod_sets =
      !objects->workloads.empty() && objects->workloads.rbegin()->first.kind.is_custom();
  // So is the problem in which node groups are pools.
  const bool has_no_pool = input.pools.empty() && !manifests.problem.nodes.empty();
  if (request.editable || manifests.has_range || !manifests.ranges.empty() || has_pod_sets || has_no_pool)
    input.objects = objects;
  objects.reset();
  return complete(std::move(manifests), std::move(input), notices, request.control, start);
}

LoadedProblem rebuild(LoadedObjects input) {
  const auto start = Stopwatch::now();
  assert(input.objects != nullptr);
  const Inventory& objects = *input.objects;
  const Inventory infrastructure{.pools = input.pools,
                                 .nodes = objects.nodes,
                                 .node_claims = objects.node_claims,
                                 .attach_limits = objects.attach_limits};
  Manifests manifests{.notices = input.notices};
  Notices notices;
  assemble(infrastructure, objects, manifests, notices, assembly_options(input, objects, nullptr));
  return complete(std::move(manifests), std::move(input), notices, nullptr, start);
}

LoadedProblem with_peak(const LoadedProblem& loaded, bool at_peak) {
  if (!loaded.has_range || loaded.at_peak == at_peak) return loaded;
  LoadedObjects input = *loaded.loaded_objects;
  input.at_peak = at_peak;
  return rebuild(std::move(input));
}

LoadedCatalog load_built_in_catalog(const std::string& provider, const LoadRequest& request) {
  CatalogCache cache;
  cache.price_folder = request.price_folder;
  const AskedZones asked{request.region, request.zones};
  check_asked_zones(asked, cache);
  const Manifests none;
  const CatalogSource* of_zones = source_by_zones(asked, none);
  const CatalogSource* source = provider.empty()
                                    ? (of_zones != nullptr ? of_zones : catalog_sources().front())
                                    : source_named(provider);
  if (source == nullptr)
    throw InputError({.field = "provider"}, concat("there is no catalog ", in_quotes(provider)));
  if (of_zones != nullptr && of_zones->facts.cloud != source->facts.cloud) {
    throw InputError({.field = asked.region.empty() ? "zones" : "region"},
                     concat("the catalog ", provider, " is not of ", of_zones->facts.cloud->title));
  }
  Notices notices;
  CatalogRequest wanted{none};
  if (source->facts.cloud != nullptr) wanted.zones = choose_zones(*source, asked, none, cache, notices);
  auto catalog = Repricer(request.price_edits).apply(source->catalog(wanted, cache, notices));
  return {std::move(catalog), notices.list()};
}

LoadedCatalog load_catalog_file(const Source& source) {
  Notices notices;
  auto catalog = std::make_shared<const Catalog>(kwok::read_catalog(source, notices));
  return {std::move(catalog), notices.list()};
}

}  // namespace nodesmith
