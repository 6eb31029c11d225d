#pragma once

#include <functional>
#include <vector>

#include "model/plan.hpp"
#include "model/problem.hpp"

// From one state of a cluster to the next.
namespace nodesmith {

// The node as it is once it has started.
[[nodiscard]] Node node_of(const Problem& problem, const NewNode& planned);

// By pod: the node that the plan gives it, with the new nodes numbered on from the problem's; otherwise
// kNone.
[[nodiscard]] std::vector<NodeIndex> destinations(const Problem& problem, const Plan& plan);

// Keeps the pods for which `keep` holds, in their order. Returns the position that each of those had.
std::vector<PodIndex> keep_pods(Problem& problem, const std::function<bool(PodIndex)>& keep);

}  // namespace nodesmith
