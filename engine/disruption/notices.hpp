#pragma once

#include <vector>

#include "disruption/consolidate.hpp"

namespace nodesmith::disruption {

// What the result takes for granted, and where its saving may not be real.
[[nodiscard]] std::vector<Notice> notices_of(const Problem& problem, const Consolidation& result);

}  // namespace nodesmith::disruption
