#pragma once

#include <span>
#include <vector>

#include "model/problem.hpp"

// A *gang* is pods that are of no use without each other: a group of a LeaderWorkerSet, a JobSet or a
// PodGroup.
namespace nodesmith {

// The pods of each gang, in order, less those that are terminating.
[[nodiscard]] std::vector<std::vector<PodIndex>> gangs_of(const Problem& problem);

// Whether the rules of a gang's pods ask for several zones. Otherwise it stays in one.
[[nodiscard]] bool may_span_zones(std::span<const PodShape* const> gang);

}  // namespace nodesmith
