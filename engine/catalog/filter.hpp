#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/catalog.hpp"

namespace nodesmith {

struct CatalogFilter {
  // Shell patterns, such as `m5.*`, of which one must match. Empty: any name.
  std::vector<std::string> names;
  Requirements labels;  // Matched as a pod's node affinity is.
  Resources least_capacity;
  std::optional<double> most_price;
  bool available_only = false;
};

// Whether a node of this offering may have such labels.
[[nodiscard]] bool may_meet(const Catalog& catalog, const InstanceType& type, const Offering& offering,
                            const Requirements& labels);

// The offerings that pass, and the types that keep one, in the catalog's order.
[[nodiscard]] Catalog filter_catalog(Catalog catalog, const CatalogFilter& filter);

}  // namespace nodesmith
