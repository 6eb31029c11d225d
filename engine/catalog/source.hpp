#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/cache.hpp"
#include "catalog/cloud.hpp"
#include "document/field.hpp"
#include "manifests/manifests.hpp"

// All that a plan from files knows of a provider. The loader has no other knowledge of any.
namespace nodesmith {

// What a catalog is built for.
struct CatalogRequest {
  const Manifests& manifests;
  std::vector<Zone> zones;
  bool zones_were_asked = false;  // Then a NodeClass does not narrow them.
  std::string class_name;
  std::optional<Field> node_class;  // The whole object. None: the defaults.
  std::optional<Field> pool;        // Likewise.
  std::set<std::string> running_types;
};

// The zones that an input names in a provider's own way.
struct ProviderZones {
  std::vector<std::string> existing;  // Those of subnets. If there are any, no other zone is assumed.
  std::vector<std::string> wanted;
};

// What would replace the nodes of a node group.
struct GroupReplacement {
  std::vector<Requirement> requirements;  // On the instance types.
  std::string node_class_spec;            // JSON.
};

struct SourceFacts {
  std::string_view name;  // Of its catalogs.
  std::string_view group;
  std::string_view version;
  std::string_view kind;            // Of its NodeClass.
  std::string_view label_prefix;    // Of the keys that only it sets.
  const Cloud* cloud = nullptr;     // Null if its zones and prices are made up.
  std::string_view class_defaults;  // These two are in words.
  std::string_view default_types;
  std::string_view before_use;  // What a user must do to run the NodePools that replace node groups.
  int system_nodes = 0;         // How many of those that is_system_node() names no NodePool can replace.
};

class CatalogSource {
 public:
  explicit CatalogSource(SourceFacts known) : facts(known) {}
  CatalogSource(const CatalogSource&) = delete;
  CatalogSource& operator=(const CatalogSource&) = delete;
  virtual ~CatalogSource() = default;

  const SourceFacts facts;  // NOLINT(*-avoid-const-or-ref-data-members, *-non-private-member-variables*)

  // With every type that may be running, so those that are never launched too. Throws InputError for a bad
  // NodeClass.
  [[nodiscard]] virtual std::shared_ptr<const Catalog> catalog(const CatalogRequest& request,
                                                               CatalogCache& cache,
                                                               Notices& notices) const = 0;
  // Its current types for general use, for the pool that stands in when the input has none.
  [[nodiscard]] virtual std::vector<Requirement> default_requirements() const { return {}; }
  // Its types with whole NVIDIA cards, for the pool beside that one.
  [[nodiscard]] virtual std::vector<Requirement> gpu_requirements() const { return {}; }
  [[nodiscard]] virtual ProviderZones zones_in(const Manifests& /*manifests*/) const { return {}; }
  // Those that its NodeClass puts on all nodes of a pool.
  [[nodiscard]] virtual std::vector<Taint> taints(const NodePool& /*pool*/, Field /*node_class*/) const {
    return {};
  }

  // The rest is for the nodes that no NodePool made. Only the source that source_of_node() gives is asked.

  [[nodiscard]] virtual bool has_type(std::string_view /*name*/) const { return false; }
  [[nodiscard]] virtual std::optional<double> root_disk_price(const Node& /*node*/, const InstanceType& type,
                                                              const PriceList& /*prices*/) const {
    return type.surcharges.root_disk;
  }
  // Whether it has hardware that costs extra, and that its type does not tell.
  [[nodiscard]] virtual bool has_attachments(const Node& /*node*/, const InstanceType& /*type*/) const {
    return false;
  }
  [[nodiscard]] virtual bool is_system_node(const Node& /*node*/) const { return false; }
  // `types` has the type of each of the nodes.
  [[nodiscard]] virtual GroupReplacement replacement(std::span<const Node* const> /*nodes*/,
                                                     std::span<const InstanceType* const> /*types*/) const {
    return {};
  }
  // Whether the provider's CRD accepts the key in a NodePool, as far as it is stricter than Karpenter's.
  [[nodiscard]] virtual bool pool_may_set(std::string_view /*key*/) const { return true; }
};

// The instance types that the nodes' labels name.
[[nodiscard]] std::set<std::string> types_of_nodes(const Problem& problem);

// A cloud's default source comes before its others.
[[nodiscard]] std::span<const CatalogSource* const> catalog_sources();
[[nodiscard]] const CatalogSource* source_of_kind(std::string_view kind);  // These are null if there is none.
[[nodiscard]] const CatalogSource* source_named(std::string_view name);
// The default source of the cloud that has the region or the zone.
[[nodiscard]] const CatalogSource* source_of_region(std::string_view region);
[[nodiscard]] const CatalogSource* source_of_zone(std::string_view zone);

// The source whose own keys are among those of `keyed`, which is labels or requirements.
[[nodiscard]] const CatalogSource* source_of_keys(const auto& keyed) {
  for (const CatalogSource* source : catalog_sources()) {
    for (const auto& entry : keyed) {
      if (entry.first.starts_with(source->facts.label_prefix)) return source;
    }
  }
  return nullptr;
}

}  // namespace nodesmith
