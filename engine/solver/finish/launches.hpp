#pragma once

#include "model/plan.hpp"
#include "solver/feasibility/placement_state.hpp"

// Turns the site and the type that the search chose for a new node back into labels and instance types.
namespace nodesmith::solver {

// The offering and the labels that an offer stands for.
[[nodiscard]] Launch launch_of(const Compiled& compiled, Offer offer);

// Gives the node the types that would do as well as the one of `offer`, for this load at any of `sites`.
void add_type_options(NewNode& node, const PlacementState& state, Offer offer, const SiteSet& sites,
                      const HostLoad& load);

}  // namespace nodesmith::solver
