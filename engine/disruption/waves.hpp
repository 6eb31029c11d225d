#pragma once

#include <vector>

#include "model/problem.hpp"

namespace nodesmith::disruption {

// Of the pending pods in `wave`, some that are sure of a place on the nodes in `open`, wherever
// kube-scheduler puts each of them and each of the pending `rivals`. If that is not all, ask again: those
// that stay change what the rules allow.
[[nodiscard]] std::vector<Index> sure_of_a_place(const Problem& problem, const std::vector<Index>& open,
                                                 std::vector<Index> wave, std::vector<Index> rivals);

}  // namespace nodesmith::disruption
