#include "solver/feasibility/remaining_limits.hpp"

#include <algorithm>
#include <tuple>

namespace nodesmith::solver {

bool RemainingLimits::has_quota_for(Offer offer, Offer returned) const {
  const std::vector<Index>& quotas = compiled_->site(offer.site).quotas;
  for (std::size_t at = 0; at < quotas.size(); ++at) {
    Amount left = left_[quotas[at]];
    if (returned.exists()) {
      const std::vector<Index>& freed = compiled_->site(returned.site).quotas;
      if (const auto same = std::ranges::find(freed, quotas[at]); same != freed.end())
        left += compiled_->charges(returned)[same - freed.begin()];
    }
    if (compiled_->charges(offer)[at] > left) return false;
  }
  return true;
}

void RemainingLimits::charge(Offer offer, int times) {
  const std::vector<Index>& quotas = compiled_->site(offer.site).quotas;
  for (std::size_t at = 0; at < quotas.size(); ++at)
    left_[quotas[at]] -= compiled_->charges(offer)[at] * times;
}

double RemainingLimits::strain(Offer offer) const {
  const std::vector<Index>& quotas = compiled_->site(offer.site).quotas;
  double sum = 0;
  for (std::size_t at = 0; at < quotas.size(); ++at) {
    sum += static_cast<double>(compiled_->charges(offer)[at]) /
           static_cast<double>(std::max<Amount>(1, compiled_->nodes.quotas[quotas[at]]));
  }
  return sum;
}

bool RemainingLimits::takes_no_more(Offer offer, Offer other) const {
  const std::vector<Index>& quotas = compiled_->site(offer.site).quotas;
  return quotas.empty() || (quotas == compiled_->site(other.site).quotas &&
                            fits(compiled_->charges(offer), compiled_->charges(other)));
}

RemainingLimits RemainingLimits::part(std::size_t parts) const {
  RemainingLimits one = *this;
  for (Amount& left : one.left_) left = left > 0 ? left / static_cast<Amount>(parts) : left;
  return one;
}

Offer best_offer(const Compiled& compiled, const RemainingLimits& limits, const SiteSet& sites,
                 const HostLoad& load, const OfferQuery& query) {
  Offer best;
  // The catalog's order breaks ties, so that the usual architecture and operating system win them.
  std::tuple<double, double, Index> best_key(query.spare_quotas ? std::numeric_limits<double>::infinity() : 0,
                                             query.below, 0);
  const Site* previous = nullptr;
  const bool any_site = query.partial && compiled.pods.share_special_sites;
  for (const SiteIndex at : sites& compiled.nodes.launch_sites) {
    if (!any_site && load.is_unneeded(compiled, at)) continue;
    const Site& site = compiled.site(at);
    const bool repeats = previous != nullptr && previous->offering_list == site.offering_list &&
                         previous->pool == site.pool && previous->quotas == site.quotas;
    previous = &site;
    const OfferingList& offerings = compiled.nodes.offering_lists[site.offering_list];
    if (repeats || !fits(load.used(), offerings.most_available)) continue;
    for (const Index entry : offerings.frontier) {
      const auto [type, price] = offerings.entries[entry];
      if (price > (query.spare_quotas ? query.below : std::get<1>(best_key))) break;
      const Offer offer{at, entry};
      if (!fits(load.used(), compiled.available(offerings, entry)) || !limits.affords(offer, query.returned))
        continue;
      const std::tuple key(query.spare_quotas ? limits.strain(offer) : 0, price, type);
      if (key >= best_key) continue;
      if (!any_site && !load.meets_min_values(compiled, at)) break;
      best = offer;
      best_key = key;
    }
  }
  return best;
}

}  // namespace nodesmith::solver
