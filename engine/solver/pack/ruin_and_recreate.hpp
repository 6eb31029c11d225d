#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "solver/deadline.hpp"
#include "solver/pack/packing_problem.hpp"

namespace nodesmith::solver {

// The heaviest pool that can take a pod is its home. A node may be bought at a rank only for a pod whose home
// is no better; others may then ride along.
class Homes {
 public:
  Homes(const Job& job, const Budget& budget);

  [[nodiscard]] int rank_of(Index lot) const { return ranks_.empty() ? 0 : ranks_[lot]; }
  [[nodiscard]] const SiteSet& sites_up_to(int rank) const { return up_to_[rank]; }
  // Whether pods went to a worse rank because the quotas of this site ran out, so that none may be freed.
  [[nodiscard]] bool is_rationed(Index site) const { return rationed_.has(site); }

 private:
  std::vector<int> ranks_;
  std::vector<SiteSet> up_to_;
  SiteSet rationed_;
};

// Again and again, empties a wasteful node and a few others, packs their pods anew with some randomness, and
// keeps the result unless it is worse. `work` is in the units of Filler::work.
void regroup(const Job& job, const Homes& homes, std::vector<Bin>& bins, Budget budget, std::int64_t work,
             Random random, const Deadline& deadline);

}  // namespace nodesmith::solver
