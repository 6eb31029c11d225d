#pragma once

#include <cstdint>
#include <span>

#include "solver/compile/compiled.hpp"
#include "solver/util/pace.hpp"

namespace nodesmith::solver {

// No valid plan that places this many pods of each class pays less for its new nodes, those of static pools
// aside. `work` is spent on tightening the fluid relaxation, and 0 gives just that.
[[nodiscard]] double lower_bound(const Compiled& compiled, std::span<const int> placed, std::int64_t work,
                                 const Pace& pace);

}  // namespace nodesmith::solver
