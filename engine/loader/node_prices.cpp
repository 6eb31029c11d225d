#include "loader/node_prices.hpp"

#include <cassert>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/text.hpp"
#include "loader/pools.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

// Sets the node's price, or returns why it cannot.
std::string set_price(Node& node, const Catalog* catalog) {
  const std::string* name = node.labels.find(label::kInstanceType);
  if (name == nullptr) return concat("it has no label ", label::kInstanceType);
  if (catalog == nullptr) return concat("its NodePool ", node.pool, " is not in the input");
  const InstanceType* type = find_type(*catalog, *name);
  if (type == nullptr) return concat("the catalog ", catalog->name, " has no type ", *name);

  node.price = node_price(node.labels, *type);
  if (node.price) return "";
  return possible_prices(node.labels, *type).empty()
             ? concat("the catalog ", catalog->name, " has no price for ", *name,
                      " in its zone and capacity type")
             : concat("its labels do not tell which offering of ", *name, " it is");
}

}  // namespace

void price_nodes(Problem& problem, std::span<const SourceLocation> locations, CatalogStore& catalogs,
                 Repricer& repricer, Notices& notices) {
  assert(locations.size() == problem.nodes.size());
  std::unordered_map<std::string_view, const Catalog*> by_pool;
  for (const NodePool& pool : problem.pools) by_pool.emplace(pool.name, pool.catalog.get());
  for (NodeIndex index = 0; index < problem.nodes.size(); ++index) {
    Node& node = problem.nodes[index];
    if (node.pool.empty()) continue;
    const auto pool = by_pool.find(node.pool);
    const Catalog* catalog =
        pool != by_pool.end() ? pool->second : repricer.apply(catalogs.price_list(node_class_of(node))).get();
    if (const std::string why = set_price(node, catalog); !why.empty()) {
      notices.warn("nodes with unknown prices", locations[index], concat("its price is unknown: ", why));
    }
  }
}

}  // namespace nodesmith
