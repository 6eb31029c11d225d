#pragma once

#include <string>

#include "model/problem.hpp"

namespace nodesmith::solver {

// All that the pod's claims ask for.
[[nodiscard]] std::string describe_claims(const PodShape& shape);

// Why no type of any pool has the devices that the pod claims. Empty if one has.
[[nodiscard]] std::string why_no_type_has_devices(const Problem& problem, const PodShape& shape);

// On the first node where one of the pod's selectors gives no answer, why. It is empty, or starts with a
// space.
[[nodiscard]] std::string failing_selector_on_nodes(const Problem& problem, const PodShape& shape);

}  // namespace nodesmith::solver
