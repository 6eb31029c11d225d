#pragma once

#include <memory>

#include "controller/policy/policy.hpp"
#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Our policy, which minds the bill of the whole day. It makes a move only if the saving, for as long as that
// can be expected to last, is worth the evictions, and otherwise lets scale-downs empty the nodes.
[[nodiscard]] std::unique_ptr<Policy> make_cost_policy(Context& context);

}  // namespace nodesmith::controller
