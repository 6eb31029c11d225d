#pragma once

#include <span>

#include "document/notices.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// Says where pools and their catalogs do not go together: a pool that is left with no offering, a requirement
// that selects nothing, and prices that are unknown or do not apply. `locations` has one entry for each pool.
void check_pools(const Problem& problem, std::span<const SourceLocation> locations, Notices& notices);

}  // namespace nodesmith
