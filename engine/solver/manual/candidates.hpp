#pragma once

#include "solver/feasibility/placement_state.hpp"
#include "solver/manual/numbered_problem.hpp"

// Where the waiting pods of a class could go next.
namespace nodesmith::solver {

[[nodiscard]] Numbers room_on_nodes(const PlacementState& state, ClassIndex pod_class);
[[nodiscard]] Numbers room_on_new_nodes(const NumberedProblem& numbered, const PlacementState& state,
                                        ClassIndex pod_class);
[[nodiscard]] PlacementCandidates candidates_for(const NumberedProblem& numbered, const PlacementState& state,
                                                 ClassIndex pod_class);

}  // namespace nodesmith::solver
