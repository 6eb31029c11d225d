#pragma once

#include "cluster/shapes.hpp"

namespace nodesmith {

// Whether a running pod, of that spec, can bear on where the waiting one may go from another node.
[[nodiscard]] bool are_tied(const ResolvedPod& waiting, const ResolvedPod& running,
                            const PodSpec& running_spec);

}  // namespace nodesmith
