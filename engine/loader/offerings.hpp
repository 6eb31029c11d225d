#pragma once

#include <string>
#include <vector>

#include "catalog/filter.hpp"
#include "document/source.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

// Questions about requirements and catalogs, for callers outside the solver.
namespace nodesmith {

// A list of expressions, as a NodePool has. Throws InputError.
[[nodiscard]] Requirements parse_requirements(const Source& source);

// What the pool may launch of that which passes the filter. A label that the pool itself gives its nodes
// counts.
[[nodiscard]] Catalog filter_offerings(const NodePool& pool, CatalogFilter filter);

// By pool, `costs` has one for each available offering that filter_offerings() gives, in its order.
[[nodiscard]] Problem with_added_costs(Problem problem, const std::vector<std::vector<double>>& costs);
// Takes a plan of that problem back to the prices of the original. Its lower bound becomes the objective's.
void restore_prices(const Problem& original, Plan& plan);

// Every value that the catalogs and the nodes have for a key, in order.
[[nodiscard]] std::vector<std::string> known_values(const Problem& problem, const std::string& key);

}  // namespace nodesmith
