#pragma once

#include "model/problem.hpp"

namespace nodesmith {

// The problem with `factor` times the pending pods of each shape. Fractions carry over from pod to pod, so
// the total is right to within one. Copies are named `<pod>-copy-<n>`. Running pods, buffers, nodes and
// limits stay as they are. Throws std::invalid_argument unless the factor is positive and the result has at
// most kMostScaledPods.
[[nodiscard]] Problem scale_pending_pods(Problem problem, double factor);

inline constexpr int kMostScaledPods = 5'000'000;

}  // namespace nodesmith
