#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

// Ruin and recreate, after Schrimpf and others (2000): a large neighbourhood search over the bins.
namespace nodesmith::solver {

// For each item type, the best rank (see Site::rank) at which a node can be bought for it. A node may be
// bought at a worse rank only for a pod that has no better one; other pods may then fill it.
class BestRanks {
 public:
  BestRanks(const PackingProblem& packing, const RemainingLimits& limits);

  [[nodiscard]] int rank_of(Index item_type) const { return ranks_.empty() ? 0 : ranks_[item_type]; }
  [[nodiscard]] const SiteSet& sites_up_to(int rank) const { return up_to_[rank]; }
  // Whether pods went to a worse rank because the quotas of this site ran out, so that none may be freed.
  [[nodiscard]] bool is_rationed(SiteIndex site) const { return rationed_.has(site); }

 private:
  std::vector<int> ranks_;
  std::vector<SiteSet> up_to_;
  SiteSet rationed_;
};

// Again and again, empties a wasteful node and a few others, packs their pods anew with some randomness, and
// keeps the result unless it is worse. `work` is in the units of Filler::work.
void ruin_and_recreate(const PackingProblem& packing, const BestRanks& best_ranks, std::vector<Bin>& bins,
                       RemainingLimits limits, std::int64_t work, Random random, const Deadline& deadline);

}  // namespace nodesmith::solver
