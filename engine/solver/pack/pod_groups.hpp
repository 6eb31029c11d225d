#pragma once

#include <span>
#include <vector>

#include "solver/search/partial_solution.hpp"

// Splits the pods of one host into the smallest sets that hostname affinities tie together, so that each
// set can move to another node as one item.
namespace nodesmith::solver {

// Whether the class has an affinity on the hostname, hard or soft.
[[nodiscard]] bool follows_on_node(const Profile& profile);

// For `pods` in the order of their placement on the host: the position of the first pod of each one's group.
// None for a pod that cannot leave, since it or its group follows a pod that runs there already.
[[nodiscard]] std::vector<Index> find_pod_groups(const Compiled& compiled, HostIndex host, SiteIndex site,
                                                 std::span<const ClassIndex> pods);

}  // namespace nodesmith::solver
