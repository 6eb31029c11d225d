#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "document/source.hpp"
#include "loader/load.hpp"
#include "model/plan.hpp"

namespace nodesmith {

// The cluster once the nodes are removed and the plan is carried out, as one JSON List. `sources` are read
// again, so all that the model leaves out is kept, except Secrets. Edits are made to them as well. Throws
// InputError if they no longer hold the problem.
void write_state(std::span<const Source> sources, const LoadedProblem& loaded, const Plan& plan,
                 std::span<const NodeIndex> removed, const std::function<void(std::string_view)>& write);

// The objects of the sources that are text, less Secrets, as JSON that write_state() takes in their place.
[[nodiscard]] std::string without_secrets(std::span<const Source> sources);

}  // namespace nodesmith
