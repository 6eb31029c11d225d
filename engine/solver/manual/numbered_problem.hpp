#pragma once

#include <vector>

#include "solver/compile/compiled.hpp"
#include "solver/manual_placement.hpp"

namespace nodesmith::solver {

// A problem compiled in full, in which each offer has a number.
struct NumberedProblem {
  NumberedProblem(Problem own, const SolveOptions& options, Shortcuts shortcuts);
  NumberedProblem(const NumberedProblem&) = delete;
  NumberedProblem& operator=(const NumberedProblem&) = delete;

  [[nodiscard]] std::int64_t number_of(Offer offer) const {
    return offer.exists() ? first_offers[offer.site] + offer.entry : -1;
  }

  Problem problem;
  Compiled compiled;
  std::vector<Offer> offers;
  IndexedVector<SiteIndex, std::int64_t> first_offers;
  std::vector<SiteSet> sources;  // The launch sites of one pool and one rank, the best rank first.
  ProblemArrays arrays;
};

}  // namespace nodesmith::solver
