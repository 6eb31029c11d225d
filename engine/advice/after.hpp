#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

#include "disruption/consolidate.hpp"

// The whole cluster, managed or not, before and after a consolidation.
namespace nodesmith::advice {

// What a cluster's nodes cost an hour.
struct HourlyBill {
  std::size_t nodes = 0;
  double instances = 0;
  double estimated = 0;  // The part of that whose prices are estimates.
  std::size_t estimated_nodes = 0;
  std::optional<double> root_disks;  // None if no node's is known.
  double auto_mode_fees = 0;
  std::set<std::string> price_notes;
};

// With an empty consolidation, of the cluster as it is.
[[nodiscard]] HourlyBill bill_after(const Problem& problem, const disruption::Consolidation& result);

// The problem's nodes keep their positions, and the new ones follow. Removed ones are `deleting` and have no
// pod. No pod is pending.
[[nodiscard]] Problem cluster_after(Problem problem, const disruption::Consolidation& result);

}  // namespace nodesmith::advice
