#pragma once

#include <vector>

#include "model/problem.hpp"

namespace nodesmith::disruption {

// By pod: the shape by which to place the pod that replaces it. That is its own, unless it has
// PodShape::successor_requests or, with `keep_gpu_memory`, runs on a GPU; such shapes are added to the
// problem.
[[nodiscard]] std::vector<ShapeIndex> add_successor_shapes(Problem& problem, bool keep_gpu_memory);

}  // namespace nodesmith::disruption
