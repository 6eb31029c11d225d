#pragma once

#include <string>

#include "model/problem.hpp"

namespace nodesmith::solver {

// All that the pod's claims ask for.
[[nodiscard]] std::string describe_claims(const PodShape& shape);

// Why one of the pod's selectors gives no answer for a type of the pool, or for a node if that is null. It is
// empty, or starts with a space.
[[nodiscard]] std::string describe_failing_selector(const Problem& problem, const PodShape& shape,
                                                    const NodePool* pool);

}  // namespace nodesmith::solver
