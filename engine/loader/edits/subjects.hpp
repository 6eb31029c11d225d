#pragma once

#include <span>
#include <string>
#include <vector>

#include "loader/load.hpp"

namespace nodesmith {

// For each subject, the manifests that a change to it must reach, in JSON and as edits have left them. A
// workload has its own, and those of its ReplicaSets and pods. A NodePool has
// only those of its nodes. The sources are read again, once.
[[nodiscard]] std::vector<std::vector<std::string>> manifests_of(std::span<const Workload> subjects,
                                                                 std::span<const Source> sources,
                                                                 const LoadedProblem& loaded);

}  // namespace nodesmith
