#include "manifests/manifests.hpp"

#include <memory>
#include <set>
#include <utility>

#include "document/parse.hpp"
#include "manifests/assembly/node_devices.hpp"
#include "manifests/assembly/nodes.hpp"
#include "manifests/assembly/pods.hpp"
#include "manifests/assembly/rollout.hpp"
#include "manifests/objects/collector.hpp"

namespace nodesmith {
namespace {

std::vector<SpreadConstraint> read_default_spreads(const Source& source, Notices& notices) {
  const std::vector<Document> documents = parse_documents(source);
  if (documents.size() > 1) documents[1].root().fail("a scheduler configuration is a single document");
  return documents.empty() ? std::vector<SpreadConstraint>()
                           : read_scheduler_config(documents[0].root(), notices);
}

bool is_provisioner(const Document& document) {
  return document.object.starts_with("Provisioner ") &&
         document.root()["apiVersion"].text_or("karpenter.sh/").starts_with("karpenter.sh/");
}

void add_pools(const Inventory& inventory, Manifests& out) {
  for (const auto& [name, pool] : inventory.pools) {
    if (pool.deleting) {
      ++out.deleting_pools;
      continue;
    }
    out.problem.pools.push_back(pool.pool);
    out.pool_locations.push_back(pool.document.root().location());
    out.pool_documents.push_back(pool.document);
  }
}

ClusterAdmission admission_of(const Inventory& infrastructure, const AssemblyOptions& options) {
  ClusterAdmission cluster{.assigns_windows_addresses = options.offers_windows_addresses};
  for (const auto& [name, pool] : infrastructure.pools) {
    for (const Taint& taint : pool.pool.taints) cluster.taint_keys.insert(taint.key);
  }
  for (const auto* nodes : {&infrastructure.nodes, &infrastructure.node_claims}) {
    for (const auto& [name, object] : *nodes) {
      for (const Taint& taint : object.node.taints) cluster.taint_keys.insert(taint.key);
      cluster.assigns_windows_addresses |= object.node.allocatable.get(kWindowsAddress) > 0;
    }
  }
  return cluster;
}

}  // namespace

Manifests read_inventory(std::span<const Source> sources, const ReadOptions& options, Inventory& inventory,
                         Notices& notices) {
  if (options.scheduler_config)
    inventory.default_spreads = read_default_spreads(*options.scheduler_config, notices);
  Collector collector(inventory, notices, options.rolls_out);
  std::vector<std::int64_t> counts(sources.size());
  std::set<std::string> files_with_objects;
  std::shared_ptr<const std::string> last_file;
  std::optional<SourceLocation> provisioner;
  const auto add = [&](Document& document, const ObjectContext& context) {
    if (std::exchange(last_file, document.file) != document.file) files_with_objects.insert(*document.file);
    document.object.clear();
    collector.add(document, context);
    if (!document.object.empty()) ++counts[context.source];
    if (!provisioner && is_provisioner(document)) provisioner = document.root().location();
  };
  parse_objects(sources, add, options.control);
  collector.finish();
  if (options.rolls_out) roll_out(inventory);
  // A plan for the default pool would pass for one that keeps to the Provisioner's rules.
  if (provisioner && inventory.pools.empty())
    throw InputError(*provisioner, "is not read, and the input has no NodePool; convert it to one");
  for (const Source& source : sources) {
    // A folder's files start with its name. An empty file is often what a failed command left.
    const auto first = files_with_objects.lower_bound(source.name);
    if (first == files_with_objects.end() || !first->starts_with(source.name)) {
      notices.warn("empty files", {source.name}, "holds no objects");
    }
  }
  return {
      .skipped = collector.skipped(), .objects = collector.objects(), .objects_by_source = std::move(counts)};
}

void assemble(const Inventory& infrastructure, const Inventory& objects, Manifests& out, Notices& notices,
              const AssemblyOptions& options) {
  const NodesByName nodes = assemble_nodes(infrastructure, out, notices);
  NodeDevices devices;
  devices.update(objects);
  for (Node& node : out.problem.nodes) devices.add_to(node);
  assemble_pods(objects, nodes, admission_of(infrastructure, options), options, out, notices);
  for (const auto& [name, pdb] : objects.pdbs) out.problem.pdbs.push_back(pdb);
  for (const auto& [key, workload] : objects.workloads) out.custom_networking |= workload.custom_networking;
  add_pools(infrastructure, out);
  for (const auto& [name, node_class] : objects.node_classes) out.node_classes.push_back(node_class);
  for (const auto& [name, overlay] : objects.node_overlays) out.node_overlays.push_back(overlay);
}

Manifests read_manifests(std::span<const Source> sources, const ReadOptions& options) {
  Notices notices;
  Inventory inventory;
  Manifests out = read_inventory(sources, options, inventory, notices);
  assemble(inventory, inventory, out, notices, {options.control, options.at_peak, options.rolls_out});
  out.notices = notices.list();
  return out;
}

}  // namespace nodesmith
