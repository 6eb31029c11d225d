#include "loader/node_prices.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "loader/pools.hpp"
#include "model/text.hpp"

namespace nodesmith {
namespace {

// A label that the node lacks rules nothing out: manifests are often trimmed.
bool may_be(const Node& node, const Offering& offering) {
  return std::ranges::all_of(*offering.requirements, [&](const auto& entry) {
    const std::string* value = node.labels.find(entry.first);
    return value == nullptr || entry.second.allows(*value);
  });
}

class PriceFinder {
 public:
  // Sets the node's price, or returns why it cannot.
  std::string price(Node& node, const Catalog* catalog) {
    const std::string* name = node.labels.find(label::kInstanceType);
    if (name == nullptr) return concat("it has no label ", label::kInstanceType);
    if (catalog == nullptr) return concat("its NodePool ", node.pool, " is not in the input");
    const InstanceType* type = find_type(*catalog, *name);
    if (type == nullptr) return concat("the catalog ", catalog->name, " has no type ", *name);

    std::set<double> prices;
    for (const Offering& offering : type->offerings) {
      if (offering.priced && may_be(node, offering)) prices.insert(offering.price);
    }
    if (prices.empty())
      return concat("the catalog ", catalog->name, " has no price for ", *name,
                    " in its zone and capacity type");
    if (prices.size() > 1) return concat("its labels do not tell which offering of ", *name, " it is");
    node.price = *prices.begin();
    return "";
  }

 private:
  const InstanceType* find_type(const Catalog& catalog, std::string_view name) {
    auto& by_name = types_[&catalog];
    if (by_name.empty()) {
      for (const InstanceType& type : catalog.types) by_name.emplace(type.name, &type);
    }
    const auto found = by_name.find(name);
    return found != by_name.end() ? found->second : nullptr;
  }

  std::map<const Catalog*, std::unordered_map<std::string_view, const InstanceType*>> types_;
};

}  // namespace

void price_nodes(Problem& problem, std::span<const Place> places, CatalogStore& catalogs, Notices& notices) {
  std::unordered_map<std::string_view, const Catalog*> by_pool;
  for (const NodePool& pool : problem.pools) by_pool.emplace(pool.name, pool.catalog.get());
  PriceFinder finder;
  for (std::size_t index = 0; index < problem.nodes.size(); ++index) {
    Node& node = problem.nodes[index];
    if (node.pool.empty()) continue;
    const auto pool = by_pool.find(node.pool);
    const Catalog* catalog =
        pool != by_pool.end() ? pool->second : catalogs.price_list(node_class_of(node)).get();
    if (const std::string why = finder.price(node, catalog); !why.empty()) {
      notices.warn("nodes with unknown prices", places[index], concat("its price is unknown: ", why));
    }
  }
}

}  // namespace nodesmith
