#include "loader/node_prices.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_map>

#include "base/text.hpp"
#include "catalog/node_groups.hpp"
#include "catalog/zones.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

// Sets the node's price, or returns why it cannot. `labels` choose among the type's offerings.
std::string set_price(Node& node, Labels labels, const Catalog& catalog) {
  const std::string* name = node.labels.find(label::kInstanceType);
  if (name == nullptr) return concat("it has no label ", label::kInstanceType);
  const InstanceType* type = type_of_node(node, catalog);
  if (type == nullptr) return concat("the catalog ", catalog.name, " has no type ", *name);
  // A capacity reservation is billed at the on-demand rate.
  if (labels.get(label::kCapacityType) == capacity_type::kReserved &&
      possible_prices(labels, *type).empty()) {
    labels = {{std::string(label::kZone), labels.get(label::kZone)}};
    labels[label::kCapacityType] = capacity_type::kOnDemand;
  }

  node.price = node_price(labels, *type);
  if (!node.price) {
    return possible_prices(labels, *type).empty()
               ? concat("the catalog ", catalog.name, " has no price for ", *name,
                        " in its zone and capacity type")
               : concat("its labels do not tell which offering of ", *name, " it is");
  }
  node.price_note = catalog.price_note;
  node.surcharges = type->surcharges;
  node.price_is_estimate = std::ranges::any_of(type->offerings, [&](const Offering& offering) {
    return may_be(labels, offering) && is_estimate(catalog, offering);
  });
  return "";
}

class NodePricer {
 public:
  NodePricer(const Problem& problem, LoadedObjects& input, Repricer& repricer)
      : input_(input), repricer_(repricer), providers_(problem, input) {
    for (const NodePool& pool : problem.pools) pools_.emplace(pool.name, &pool);
  }

  // Returns why it cannot.
  std::string price(Node& node, std::string_view provider_id) {
    const auto pool = pools_.find(node.pool);
    if (pool == pools_.end()) return price_without_pool(node, source_of_node(node.labels, provider_id));
    std::string why = set_price(node, node.labels, *pool->second->catalog);
    // It may be in a zone where its pool launches nothing today.
    const CatalogSource* source = source_of_kind(pool->second->node_class.kind);
    const bool has_other_zones = source != nullptr && source->facts.cloud != nullptr &&
                                 !input_.catalog_file && node.labels.contains(label::kCapacityType);
    return why.empty() || !has_other_zones ? why : price_without_pool(node, source);
  }

 private:
  std::string price_without_pool(Node& node, const CatalogSource* source) {
    Labels labels = node.labels;
    if (node.pool.empty()) labels[label::kCapacityType] = capacity_type_of(node.labels);
    if (input_.catalog_file) return set_price(node, labels, *repricer_.apply(input_.catalog_file));
    if (source == nullptr) {
      return node.pool.empty() ? "nothing tells whose instance type it is"
                               : concat("its NodePool ", node.pool, " is not in the input");
    }
    const Catalog& catalog = *repricer_.apply(providers_.of(*source));
    const Cloud* cloud = source->facts.cloud;
    if (cloud == nullptr) return set_price(node, labels, catalog);

    const Zone zone = providers_.zone_of(*cloud, node);
    Labels place{{std::string(label::kZone), zone.name}, {std::string(label::kRegion), zone.region}};
    if (const std::string* capacity = labels.find(label::kCapacityType))
      place[label::kCapacityType] = *capacity;
    if (const InstanceType* type = type_of_node(node, catalog);
        type != nullptr && source->has_attachments(node, *type))
      return concat("the price of ", type->name, " leaves out the GPUs that are attached to it");
    if (std::string why = set_price(node, place, catalog); !why.empty()) return why;
    node.surcharges.root_disk = source->root_disk_price(node, *type_of_node(node, catalog),
                                                        input_.catalogs.prices(*cloud, zone.region));
    const bool is_region_known = !region_of_node(*cloud, node).empty() || zone.region == input_.region;
    node.price_is_estimate |= !is_region_known || node.labels.get(label::kOs) == "windows";
    return "";
  }

  LoadedObjects& input_;
  Repricer& repricer_;
  ProviderCatalogs providers_;
  std::unordered_map<std::string_view, const NodePool*> pools_;
};

}  // namespace

const InstanceType* type_of_node(const Node& node, const Catalog& catalog) {
  const std::string name = node.labels.get(label::kInstanceType);
  if (const InstanceType* type = find_type(catalog, name)) return type;
  const auto at = std::ranges::find_if(
      catalog.types, [&](const InstanceType& type) { return equal_ignoring_case(type.name, name); });
  return at != catalog.types.end() ? &*at : nullptr;
}

Zone ProviderCatalogs::zone_of(const Cloud& cloud, const Node& node) {
  std::string& usual = usual_regions_[&cloud];
  for (NodeIndex other = 0; usual.empty() && other < problem_.nodes.size(); ++other)
    usual = region_of_node(cloud, problem_.nodes[other]);
  if (usual.empty()) usual = cloud.could_have(input_.region) ? input_.region : cloud.default_region;
  Zone zone{.name = node.labels.get(label::kZone), .region = region_of_node(cloud, node)};
  if (zone.region.empty()) zone.region = usual;
  if (zone.name.empty()) zone.name = cloud.zone_name(zone.region, cloud.usual_zones.front());
  return zone;
}

std::shared_ptr<const Catalog> ProviderCatalogs::of(const CatalogSource& source) {
  if (input_.catalog_file) return input_.catalog_file;
  std::shared_ptr<const Catalog>& catalog = catalogs_[&source];
  if (catalog) return catalog;
  std::set<Zone> zones;
  if (const Cloud* cloud = source.facts.cloud) {
    for (const Node& node : problem_.nodes) zones.insert(zone_of(*cloud, node));
  }
  const Manifests none;
  Notices ignored;
  return catalog = source.catalog({.manifests = none,
                                   .zones = {zones.begin(), zones.end()},
                                   .running_types = types_of_nodes(problem_)},
                                  input_.catalogs, ignored);
}

void price_nodes(Manifests& manifests, LoadedObjects& input, Repricer& repricer, Notices& notices) {
  Problem& problem = manifests.problem;
  NodePricer pricer(problem, input, repricer);
  for (NodeIndex index = 0; index < problem.nodes.size(); ++index) {
    Node& node = problem.nodes[index];
    if (node.pool.empty()) node.node_group = node_group_of(node.labels);
    const std::string why = pricer.price(node, manifests.node_reports[index].provider_id);
    if (!why.empty() && !(node.pool.empty() && node.node_group.empty())) {
      notices.warn("nodes with unknown prices", manifests.node_locations[index],
                   concat("its price is unknown: ", why));
    }
  }
}

}  // namespace nodesmith
