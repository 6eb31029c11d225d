#include "report/catalog_rows.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

std::span<const std::string> values_of(const Requirements& labels, std::string_view key) {
  const ValueSet* values = labels.find(key);
  if (values == nullptr || !values->is_finite()) return {};
  return values->listed();
}

}  // namespace

std::vector<CatalogRow> rows_of(const Catalog& catalog) {
  std::vector<CatalogRow> rows;
  for (const InstanceType& type : catalog.types) {
    CatalogRow row{type.name, join(values_of(type.labels, label::kArch), ","), type.capacity};
    for (const Offering& offering : type.offerings) {
      if (!offering.available) continue;
      for (const std::string& capacity_type : values_of(*offering.requirements, label::kCapacityType)) {
        const double lowest = std::min(offering.price, row.prices.get(capacity_type, offering.price));
        row.prices[capacity_type] = lowest;
        if (is_estimate(catalog, offering)) row.estimated.insert(capacity_type);
      }
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace nodesmith
