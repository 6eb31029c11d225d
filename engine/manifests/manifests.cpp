#include "manifests/manifests.hpp"

#include <set>
#include <utility>

#include "manifests/assembly/nodes.hpp"
#include "manifests/assembly/pods.hpp"
#include "manifests/document/parse.hpp"
#include "manifests/objects/collector.hpp"

namespace nodesmith {
namespace {

std::vector<SpreadConstraint> read_default_spreads(const Source& source, Notices& notices) {
  const std::vector<Document> documents = parse_documents(source);
  if (documents.size() > 1) documents[1].root().fail("a scheduler configuration is a single document");
  return documents.empty() ? std::vector<SpreadConstraint>()
                           : read_scheduler_config(documents[0].root(), notices);
}

// Fills the inventory, and gives only the counts of objects.
Manifests collect(std::span<const Source> sources, Inventory& inventory, Notices& notices,
                  ReadControl* control) {
  Collector collector(inventory, notices);
  std::set<std::string> files_with_objects;
  const auto add = [&](Document& document, const ObjectContext& context) {
    files_with_objects.insert(*document.file);
    collector.add(document, context);
  };
  parse_objects(sources, add, control);
  for (const Source& source : sources) {
    // A folder's files start with its name. An empty file is often what a failed command left.
    const auto first = files_with_objects.lower_bound(source.name);
    if (first == files_with_objects.end() || !first->starts_with(source.name)) {
      notices.warn("empty files", {source.name}, "holds no objects");
    }
  }
  return {.skipped = collector.skipped(), .objects = collector.objects()};
}

void hand_over_provider_input(Inventory& inventory, Manifests& out) {
  for (auto& [name, pool] : inventory.pools) {
    if (pool.deleting) {
      ++out.deleting_pools;
      continue;
    }
    out.problem.pools.push_back(std::move(pool.pool));
    out.pool_places.push_back(pool.document.root().place());
    out.pool_documents.push_back(std::move(pool.document));
  }
  for (auto& [name, node_class] : inventory.node_classes) out.node_classes.push_back(std::move(node_class));
  for (auto& [name, overlay] : inventory.node_overlays) out.node_overlays.push_back(std::move(overlay));
}

}  // namespace

Manifests read_manifests(std::span<const Source> sources, const ReadOptions& options) {
  Notices notices;
  Inventory inventory;
  if (options.scheduler_config)
    inventory.default_spreads = read_default_spreads(*options.scheduler_config, notices);

  Manifests out = collect(sources, inventory, notices, options.control);
  const NodeIndex nodes = assemble_nodes(inventory, out, notices);
  assemble_pods(inventory, nodes, out.problem, notices, options.control);
  for (auto& [name, budget] : inventory.pod_budgets) out.problem.pod_budgets.push_back(std::move(budget));
  hand_over_provider_input(inventory, out);
  out.notices = notices.list();
  return out;
}

}  // namespace nodesmith
