#pragma once

#include <vector>

#include "model/plan.hpp"
#include "solver/feasibility/placement_state.hpp"

// Turns the site and the type that the search chose for a new node back into labels and instance types.
namespace nodesmith::solver {

// The offering and the labels that an offer stands for.
[[nodiscard]] Launch launch_of(const Compiled& compiled, Offer offer);

struct TypeOptions {
  std::vector<Index> types;
  bool min_values_relaxed = false;
};

// The types that would do as well as the one of `offer`, for a node with this load that may be launched at
// `sites`.
[[nodiscard]] TypeOptions type_options(const Compiled& compiled, const RemainingLimits& limits, Offer offer,
                                       const SiteSet& sites, const HostLoad& load);

}  // namespace nodesmith::solver
