#pragma once

#include <vector>

#include "solver/compile/compiled.hpp"
#include "solver/feasibility/host_load.hpp"

namespace nodesmith::solver {

// What is left of each *quota* as nodes are bought. A quota is a pool's limit on one resource, or a capacity
// reservation. buy() does not check, so ask affords() first.
class RemainingLimits {
 public:
  explicit RemainingLimits(const Compiled& compiled) : compiled_(&compiled), left_(compiled.nodes.quotas) {}

  [[nodiscard]] static RemainingLimits unlimited(const Compiled& compiled) {
    RemainingLimits limits(compiled);
    std::ranges::fill(limits.left_, kMostAmount);
    return limits;
  }

  // Whether the offer can be bought, if `returned` is given back for it.
  [[nodiscard]] bool affords(Offer offer, Offer returned = {}) const {
    return compiled_->site(offer.site).quotas.empty() || has_quota_for(offer, returned);
  }
  void buy(Offer offer) { charge(offer, 1); }
  void give_back(Offer offer) { charge(offer, -1); }

  [[nodiscard]] Amount left(Index quota) const { return left_[quota]; }
  [[nodiscard]] Index exceeded_quota(Offer offer) const { return compiled_->exceeded_quota(offer, left_); }

  // The shares of its quotas that the offer takes, added up.
  [[nodiscard]] double strain(Offer offer) const;
  // Whether `offer` takes at most as much of each quota as `other`.
  [[nodiscard]] bool takes_no_more(Offer offer, Offer other) const;
  // One of `parts` equal parts of what is left.
  [[nodiscard]] RemainingLimits part(std::size_t parts) const;

 private:
  [[nodiscard]] bool has_quota_for(Offer offer, Offer returned) const;
  void charge(Offer offer, int times);

  const Compiled* compiled_;
  std::vector<Amount> left_;
};

struct OfferQuery {
  Offer returned;  // The node's present offer, which it would give back.
  double below = std::numeric_limits<double>::infinity();  // Only prices below this.
  bool spare_quotas = false;                               // Strain on the quotas counts before the price.
  bool partial = false;  // More pods may join, and one of them may need a special type.
};

// The cheapest offer among the launch sites in `sites` that holds the load and may be bought for it, or none.
[[nodiscard]] Offer best_offer(const Compiled& compiled, const RemainingLimits& limits, const SiteSet& sites,
                               const HostLoad& load, const OfferQuery& query = {});

}  // namespace nodesmith::solver
