#pragma once

#include <map>
#include <memory>
#include <string>

#include "catalog/source.hpp"
#include "document/notices.hpp"
#include "loader/loaded_objects.hpp"
#include "loader/repricer.hpp"
#include "manifests/manifests.hpp"

namespace nodesmith {

// Prices each node from its pool's catalog or, failing that, its provider's, and notes the node group of each
// that has no pool. Warns of the nodes of pools and groups whose price stays unknown.
void price_nodes(Manifests& manifests, LoadedObjects& input, Repricer& repricer, Notices& notices);

// The price lists of the nodes that no pool's catalog serves.
class ProviderCatalogs {
 public:
  // The arguments must outlive it.
  ProviderCatalogs(const Problem& problem, LoadedObjects& input) : problem_(problem), input_(input) {}

  // With a default NodeClass, in the zones of the problem's nodes. The input's file, if it has one.
  [[nodiscard]] std::shared_ptr<const Catalog> of(const CatalogSource& source);
  // Where its labels say. What they leave open is as for the other nodes, else as asked for, else the
  // default.
  [[nodiscard]] Zone zone_of(const Cloud& cloud, const Node& node);

 private:
  const Problem& problem_;
  LoadedObjects& input_;
  std::map<const CatalogSource*, std::shared_ptr<const Catalog>> catalogs_;
  std::map<const Cloud*, std::string> usual_regions_;
};

// In any case, since some of AKS's nodes spell theirs in lower case. Null if the catalog lacks it.
[[nodiscard]] const InstanceType* type_of_node(const Node& node, const Catalog& catalog);

}  // namespace nodesmith
