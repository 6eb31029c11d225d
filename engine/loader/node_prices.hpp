#pragma once

#include <span>

#include "document/notices.hpp"
#include "loader/catalog_store.hpp"
#include "loader/repricer.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// Prices each managed node from its pool's catalog or, if the pool is not in the input, its provider's. Warns
// of those whose price stays unknown. `locations` has one entry for each node.
void price_nodes(Problem& problem, std::span<const SourceLocation> locations, CatalogStore& catalogs,
                 Repricer& repricer, Notices& notices);

}  // namespace nodesmith
