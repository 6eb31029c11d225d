#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "manifests/source.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// The cluster once the nodes are removed and the plan is carried out, as one JSON List. `sources` are read
// again, so all that the model leaves out is kept, except Secrets. Throws InputError if they no longer hold
// the problem.
void write_state(std::span<const Source> sources, const Problem& problem, const Plan& plan,
                 std::span<const Index> removed, const std::function<void(std::string_view)>& write);

}  // namespace nodesmith
