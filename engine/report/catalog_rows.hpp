#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/catalog.hpp"

namespace nodesmith {

// An instance type at a glance.
struct CatalogRow {
  std::string name;
  std::string architecture;
  Resources capacity;
  SortedMap<double> prices;         // By capacity type, the lowest among the available offerings.
  std::set<std::string> estimated;  // The capacity types whose prices are estimates.
};

[[nodiscard]] std::vector<CatalogRow> rows_of(const Catalog& catalog);

}  // namespace nodesmith
