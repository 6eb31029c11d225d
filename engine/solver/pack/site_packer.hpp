#pragma once

#include <span>
#include <vector>

#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

// The packer for any stock: sequential bin filling, guided by prices.
namespace nodesmith::solver {

struct Packed {
  std::vector<Bin> bins;
  ItemCounts rest;  // What found no node.
};

// Buys nodes at one site, one after the other, until the stock or a quota is used up. Before each, a tiny
// linear program on the pods that are left says which types they need and what each resource is worth.
[[nodiscard]] Packed pack_site(const PackingProblem& packing, SiteIndex site,
                               std::span<const ItemCount> stock, RemainingLimits limits,
                               const Deadline& deadline);

}  // namespace nodesmith::solver
