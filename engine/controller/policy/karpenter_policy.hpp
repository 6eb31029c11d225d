#pragma once

#include "controller/settings.hpp"

namespace nodesmith::controller {

// The baseline of simulations: first-fit, no binding, and Karpenter's way to consolidate and to drain.
[[nodiscard]] Settings like_karpenter(Settings settings);

}  // namespace nodesmith::controller
