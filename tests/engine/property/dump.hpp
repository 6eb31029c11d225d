#pragma once

#include <string>

#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith::testing {

// For a person who has a failing seed in hand.
[[nodiscard]] std::string dump(const Problem& problem);
[[nodiscard]] std::string dump(const Problem& problem, const Plan& plan);

}  // namespace nodesmith::testing
