#pragma once

#include <span>
#include <vector>

#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

namespace nodesmith::solver {

struct Packed {
  std::vector<Bin> bins;
  std::vector<Batch> rest;  // What found no node.
};

// Buys nodes at one site, one after the other, until the stock or the budget is used up. Before each, a tiny
// linear program on the pods that are left says which types they need and what each resource is worth.
[[nodiscard]] Packed pack_site(const Job& job, Index site, std::span<const Batch> stock, Budget budget,
                               const Deadline& deadline);

}  // namespace nodesmith::solver
