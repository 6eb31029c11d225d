#include "loader/pools.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>

#include "base/text.hpp"
#include "catalog/gce/compute_classes.hpp"
#include "catalog/gce/source.hpp"
#include "catalog/kwok/catalog.hpp"
#include "catalog/node_groups.hpp"
#include "catalog/source.hpp"
#include "catalog/zones.hpp"
#include "document/json_text.hpp"
#include "manifests/objects/kinds.hpp"
#include "model/gpus.hpp"

namespace nodesmith {
namespace {

constexpr std::string_view kDefaultName = "default";
constexpr std::string_view kDefaultGpuName = "default-gpu";

// The provider of the input's other pools and classes, else of its zones, else EC2. With a file it is KWOK,
// unless the rest of the input is EC2's.
const CatalogSource& usual_source(const Manifests& manifests, const LoadedObjects& input) {
  std::set<const CatalogSource*> used;
  for (const ProviderObject& object : manifests.node_classes) used.insert(source_of_kind(object.kind));
  for (const NodePool& pool : manifests.problem.pools) used.insert(source_of_kind(pool.node_class.kind));
  for (const CatalogSource* source : catalog_sources()) {
    if (used.contains(source)) return *source;
  }
  if (input.catalog_file) return *source_of_kind(kwok::kNodeClassKind);
  const CatalogSource* by_zones = source_by_zones({input.region, input.zones}, manifests);
  return by_zones != nullptr ? *by_zones : *catalog_sources().front();
}

// The best evidence first: the NodeClass of that name, the pool's own keys, and then the rest of the input.
// The name is left empty.
NodeClassRef infer_provider(const NodePool& pool, const Manifests& manifests, const LoadedObjects& input) {
  const NodeClassRef& ref = pool.node_class;
  const CatalogSource* source = source_of_keys(pool.requirements);
  const ProviderObject* named = nullptr;
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.name != ref.name || (!ref.group.empty() && object.group != ref.group)) continue;
    if (named == nullptr || (source != nullptr && object.kind == source->facts.kind)) named = &object;
  }
  if (named != nullptr) return {named->group, named->kind};
  for (const CatalogSource* known : catalog_sources()) {
    if (known->facts.group == ref.group) source = known;
  }
  const SourceFacts& facts = (source != nullptr ? *source : usual_source(manifests, input)).facts;
  return {std::string(facts.group), std::string(facts.kind)};
}

// The only NodeClass of this kind in the input, else `default`.
std::string infer_name(std::string_view kind, std::span<const ProviderObject> classes) {
  const bool only_one = std::ranges::count(classes, kind, &ProviderObject::kind) == 1;
  return only_one ? std::ranges::find(classes, kind, &ProviderObject::kind)->name : std::string(kDefaultName);
}

void add_pool(const PoolTemplate& implied, Manifests& manifests) {
  Document document = parse_object(dump(manifest_of(implied))).value();
  Notices ignored;
  try {
    manifests.problem.pools.push_back(read_pool_spec(document.root()["spec"], implied.name, ignored));
  } catch (const InputError& error) {
    throw InputError(implied.location, error.complaint());
  }
  manifests.pool_documents.push_back(std::move(document));
  manifests.pool_locations.push_back(implied.location);
}

const CatalogSource& source_of_default_pool(const Manifests& manifests, const LoadedObjects& input) {
  if (input.catalog_file) return *source_of_kind(kwok::kNodeClassKind);
  const CatalogSource& usual = usual_source(manifests, input);
  // A stray KWOKNodeClass is no reason to quote made-up prices.
  return usual.facts.cloud != nullptr ? usual : *catalog_sources().front();
}

// It has no taint, since the input's other pods may have to run beside those with GPUs.
void add_default_gpu_pool(PoolTemplate pool, const CatalogSource& source, Manifests& manifests,
                          Notices& notices) {
  if (std::ranges::none_of(manifests.problem.shapes, uses_nvidia_gpu) ||
      std::ranges::count(manifests.problem.pools, kDefaultGpuName, &NodePool::name) > 0)
    return;
  pool.name = kDefaultGpuName;
  pool.location = {.object = "the default NodePool for GPUs"};
  std::ranges::copy(source.gpu_requirements(), std::back_inserter(pool.requirements));
  add_pool(pool, manifests);
  notices.assume("default pools", {},
                 concat("pods ask for GPUs, so the pool ", kDefaultGpuName,
                        " offers the on-demand amd64 types with whole NVIDIA cards"));
}

void add_default_pool(Manifests& manifests, const LoadedObjects& input, Notices& notices) {
  const CatalogSource& source = source_of_default_pool(manifests, input);
  const SourceFacts& facts = source.facts;
  // A ComputeClass serves only the pods that select it.
  const std::string name = facts.kind == gce::kComputeClassKind
                               ? std::string(kDefaultName)
                               : infer_name(facts.kind, manifests.node_classes);
  PoolTemplate pool{.name = std::string(kDefaultName),
                    .node_class = {std::string(facts.group), std::string(facts.kind), name},
                    .requirements = {{std::string(label::kCapacityType), Operator::kIn, {"on-demand"}}},
                    .location = {.object = "the default NodePool"}};
  if (!input.catalog_file) pool.requirements.push_back({std::string(label::kArch), Operator::kIn, {"amd64"}});
  const PoolTemplate of_any_type = pool;
  std::string offered = "every on-demand offering of the instance-type file";
  if (!input.catalog_file) {
    for (Requirement& requirement : source.default_requirements())
      pool.requirements.push_back(std::move(requirement));
    const auto is_its = [&](const ProviderObject& object) {
      return object.kind == facts.kind && object.name == name;
    };
    offered = concat(facts.default_types, ", with ",
                     std::ranges::any_of(manifests.node_classes, is_its) ? concat(facts.kind, ' ', name)
                                                                         : std::string(facts.class_defaults));
  }
  add_pool(pool, manifests);
  notices.assume("default pools", {}, concat("the input has no NodePool, so a default one offers ", offered));
  if (!input.catalog_file) add_default_gpu_pool(of_any_type, source, manifests, notices);
}

void note_nodes_without_pools(const Problem& problem, Notices& notices) {
  const auto is_of_group = [](const Node& node) { return !node_group_of(node.labels).empty(); };
  if (std::ranges::any_of(problem.nodes, is_of_group)) {
    notices.assume(
        "missing pools", {},
        "the input has node groups and no NodePool, so only `nodesmith advise` and `simulate` launch or "
        "remove nodes");
  } else {
    notices.warn("missing pools", {}, "the input has Nodes but no NodePool, so nothing can be launched");
  }
}

}  // namespace

Json manifest_of(const PoolTemplate& pool) {
  const auto& [group, kind, name] = pool.node_class;
  Json node{{"nodeClassRef", {{"group", group}, {"kind", kind}, {"name", name}}},
            {"requirements", Json::array()}};
  for (const auto& [key, op, values] : pool.requirements) {
    node["requirements"].push_back({{"key", key}, {"operator", name_of(op)}});
    if (!values.empty()) node["requirements"].back()["values"] = values;
  }
  for (const auto& [key, value, effect] : pool.taints)
    node["taints"].push_back({{"key", key}, {"value", value}, {"effect", name_of(effect)}});
  Json spec;
  if (pool.weight > 0) spec["weight"] = pool.weight;
  if (!pool.labels.empty())
    spec["template"]["metadata"]["labels"] = Json::object_t(pool.labels.begin(), pool.labels.end());
  spec["template"]["spec"] = std::move(node);
  return {{"apiVersion", "karpenter.sh/v1"},
          {"kind", "NodePool"},
          {"metadata", {{"name", pool.name}}},
          {"spec", spec}};
}

void add_implied_pools(Manifests& manifests, const LoadedObjects& input, Notices& notices) {
  Problem& problem = manifests.problem;
  const auto is_of_custom_class = [](const NodePool& pool) {
    return pool.node_class.kind == gce::kComputeClassKind && pool.node_class.name != kDefaultName;
  };
  if (!input.catalog_file) {
    for (const PoolTemplate& pool : gce::compute_class_pools(manifests, notices)) {
      // An edit has made it a NodePool of the input.
      if (std::ranges::count(problem.pools, pool.name, &NodePool::name) == 0) add_pool(pool, manifests);
    }
  }
  if (manifests.deleting_pools == 0) {
    if (problem.nodes.empty() && std::ranges::all_of(problem.pools, is_of_custom_class))
      add_default_pool(manifests, input, notices);
    if (problem.pools.empty()) note_nodes_without_pools(problem, notices);
  }
  gce::add_gke_tolerations(problem);
}

void complete_node_class_refs(Manifests& manifests, const LoadedObjects& input, Notices& notices) {
  std::vector<NodePool>& pools = manifests.problem.pools;
  std::vector<NodeClassRef> refs;  // Kept apart, so that one inference is no evidence for the next.
  for (const NodePool& pool : pools) {
    NodeClassRef& ref = refs.emplace_back(pool.node_class);
    const bool complete = !ref.kind.empty() && !ref.name.empty();
    if (ref.kind.empty()) {
      const NodeClassRef provider = infer_provider(pool, manifests, input);
      ref.kind = provider.kind;
      if (ref.group.empty()) ref.group = provider.group;
    }
    const CatalogSource* known = source_of_kind(ref.kind);
    if (ref.group.empty() && known != nullptr) ref.group = known->facts.group;
    if (ref.name.empty()) ref.name = infer_name(ref.kind, manifests.node_classes);
    if (complete) continue;
    notices.assume("incomplete nodeClassRefs", manifests.pool_locations[refs.size() - 1],
                   concat("its nodeClassRef is taken to mean ", ref.kind, ' ', ref.name));
  }
  for (std::size_t index = 0; index < pools.size(); ++index) {
    const NodeClassRef& ref = pools[index].node_class = std::move(refs[index]);
    if (!ref.group.empty()) pools[index].requirements.add(node_class_label(ref), ValueSet::only(ref.name));
  }
}

}  // namespace nodesmith
