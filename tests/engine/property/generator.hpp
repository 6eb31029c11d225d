#pragma once

#include <cstdint>

#include "model/options.hpp"
#include "model/problem.hpp"

namespace nodesmith::testing {

// Up to six pending pods under a mix of all the hard rules, and no preferences.
[[nodiscard]] Problem small_problem(std::uint64_t seed);

// 50 to 2,000 pending pods under the same mix, with preferences and with static pools that lack nodes.
[[nodiscard]] Problem medium_problem(std::uint64_t seed);

// The same problem, or at times one with burstable and bare-metal types, with its bound claim ReadWriteOnce,
// or with hostname spreads in pools that can launch nothing.
[[nodiscard]] Problem varied(Problem problem, std::uint64_t seed);

// Any options that do not make the plan depend on time.
[[nodiscard]] SolveOptions random_options(std::uint64_t seed);

}  // namespace nodesmith::testing
