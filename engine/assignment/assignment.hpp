#pragma once

#include "document/source.hpp"
#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

// Plans that were made elsewhere.
namespace nodesmith {

// Reads a plan document, of which only the nodes' pods and the new nodes' types are required. The result is
// a plan of this problem whatever it says: a pod that is unknown, repeated, or on a node that cannot be is
// left out, and is among Plan::faults with every broken rule. Throws InputError if it is no such document.
[[nodiscard]] Plan read_assignment(const Problem& problem, const Source& source, const SolveOptions& options);

}  // namespace nodesmith
