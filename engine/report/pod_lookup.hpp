#pragma once

#include <string_view>

#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// The pod that a user means by `namespace/name`, or by a name that only one namespace has. A workload's name
// stands for one of its pods: an unschedulable one, else a pending one, else any. Throws
// std::invalid_argument if the name fits no pod or fits in several namespaces.
[[nodiscard]] PodIndex find_pod(const Problem& problem, const Plan& plan, std::string_view name);

}  // namespace nodesmith
