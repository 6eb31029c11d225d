#pragma once

#include <vector>

#include "model/plan.hpp"
#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// The offering and the labels that an offer stands for.
[[nodiscard]] Launch launch_of(const Compiled& compiled, Offer offer);

struct TypeOptions {
  std::vector<Index> types;
  bool min_values_relaxed = false;
};

// The types that would do as well as the one of `offer`, for a node with this load that may stand at `sites`.
[[nodiscard]] TypeOptions type_options(const Compiled& compiled, const Budget& budget, Offer offer,
                                       const SiteSet& sites, const Load& load);

}  // namespace nodesmith::solver
