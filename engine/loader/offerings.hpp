#pragma once

#include <string>
#include <vector>

#include "catalog/filter.hpp"
#include "document/source.hpp"
#include "model/problem.hpp"

// Questions about requirements and catalogs, for callers outside the solver.
namespace nodesmith {

// A list of expressions, as a NodePool has. Throws InputError.
[[nodiscard]] Requirements parse_requirements(const Source& source);

// What the pool may launch of that which passes the filter. A label that the pool itself gives its nodes
// counts.
[[nodiscard]] Catalog filter_offerings(const NodePool& pool, CatalogFilter filter);

// Every value that the catalogs and the nodes have for a key, in order.
[[nodiscard]] std::vector<std::string> known_values(const Problem& problem, const std::string& key);

}  // namespace nodesmith
