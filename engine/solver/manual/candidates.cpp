#include "solver/manual/candidates.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace nodesmith::solver {
namespace {

class CandidateFinder {
 public:
  CandidateFinder(const NumberedProblem& numbered, const PlacementState& state, ClassIndex pod_class)
      : numbered_(numbered), state_(state), pod_class_(pod_class) {}

  PlacementCandidates run() && {
    for (const SiteSet& cell : compiled_.cells_of(pod_class_)) {
      sites_ = cell & compiled_.sites_of(pod_class_);
      if (sites_.empty() || state_.waiting(pod_class_) == 0) continue;
      crowding_ = 0;
      for (const Rule& rule : compiled_.profile_of(pod_class_).domain_rules) {
        if (rule.test == Rule::Test::kSkew)
          crowding_ += state_.count(rule.counter, compiled_.domain_of(sites_.first(), rule));
      }
      of_cell_ = state_.filter_site(pod_class_, sites_.first());
      for (HostIndex host = 0; of_cell_.most > 0 && host < state_.hosts().size(); ++host) try_host(host);
      for (const SiteSet& source : numbered_.sources) try_new_node(sites_ & source);
    }
    std::set<Penalty> distinct(penalties_.begin(), penalties_.end());
    distinct.emplace();
    for (const Penalty& penalty : penalties_)
      found_.penalties.push_back(std::distance(distinct.begin(), distinct.find(penalty)));
    return std::move(found_);
  }

 private:
  void add(std::int64_t node, Offer offer, const Penalty& penalty, double added_price) {
    found_.nodes.push_back(node);
    found_.offerings.push_back(numbered_.number_of(offer));
    found_.crowding.push_back(crowding_);
    found_.added_prices.push_back(added_price);
    penalties_.push_back(penalty);
  }

  // Far quicker than looking for an offer.
  [[nodiscard]] bool could_grow(const HostState& host) const {
    return std::ranges::any_of(host.sites & sites_, [&](SiteIndex site) {
      return host.load.how_many_fit(compiled_, pod_class_, compiled_.offerings_at(site).most_available, 1) >
             0;
    });
  }

  void try_host(HostIndex at) {
    const HostState& host = state_.hosts()[at];
    const bool fits_now =
        sites_.has(host.site) && host.load.how_many_fit(compiled_, pod_class_, state_.available(at), 1) > 0;
    if (!fits_now && !(host.is_new() && could_grow(host))) return;
    FilterResult result = of_cell_;
    state_.filter_node(pod_class_, host.site, host.load, result);
    if (result.most == 0) return;
    if (fits_now) {
      if (!host.is_new() || !compiled_.has_min_values(host.site) || state_.filter(pod_class_, at).most > 0)
        add(at, host.offer, result.penalty, 0);
      return;
    }
    fuller_ = host.load;
    fuller_.add(compiled_, pod_class_, 1);
    const Offer offer =
        best_offer(compiled_, state_.limits(), host.sites & sites_, fuller_, {.returned = host.offer});
    if (offer.exists()) add(at, offer, result.penalty, compiled_.price(offer) - compiled_.price(host.offer));
  }

  void try_new_node(const SiteSet& sites) {
    if (sites.empty()) return;
    const Offer offer = best_offer(compiled_, state_.limits(), sites, HostLoad(compiled_, pod_class_));
    if (!offer.exists()) return;
    FilterResult result = of_cell_;
    if (compiled_.site(offer.site).affects_topology || !compiled_.topology.host_spreads.empty()) {
      // The node itself changes what the rules count.
      PlacementState trial = state_;
      result = trial.filter(pod_class_, trial.launch(offer, sites));
    } else if (result.most > 0) {
      state_.filter_node(pod_class_, offer.site, HostLoad(compiled_), result);
    }
    if (result.most > 0) add(-1, offer, result.penalty, compiled_.price(offer));
  }

  const NumberedProblem& numbered_;
  const Compiled& compiled_ = numbered_.compiled;
  const PlacementState& state_;
  ClassIndex pod_class_;
  PlacementCandidates found_;
  std::vector<Penalty> penalties_;
  HostLoad fuller_;  // Kept for its memory.

  // Of the cell in hand.
  SiteSet sites_;
  FilterResult of_cell_;
  int crowding_ = 0;
};

}  // namespace

Numbers room_on_nodes(const PlacementState& state, ClassIndex pod_class) {
  Numbers room(state.hosts().size());
  for (HostIndex host = 0; host < room.size() && state.waiting(pod_class) > 0; ++host) {
    if (state.hosts()[host].load.how_many_fit(state.compiled(), pod_class, state.available(host), 1) > 0)
      room[host] = state.room_for(pod_class, host);
  }
  return room;
}

Numbers room_on_new_nodes(const NumberedProblem& numbered, const PlacementState& state,
                          ClassIndex pod_class) {
  const Compiled& compiled = numbered.compiled;
  Numbers room(numbered.offers.size());
  const HostLoad empty(compiled);
  std::optional<PlacementState> trial;
  for (const SiteIndex site : compiled.sites_of(pod_class) & compiled.nodes.launch_sites) {
    // Otherwise the answer is the same without launching the node, and the state need not be copied.
    const bool needs_trial = compiled.site(site).affects_topology || compiled.has_min_values(site) ||
                             !compiled.topology.host_spreads.empty();
    if (needs_trial && !trial) trial = state;
    FilterResult result = state.filter_site(pod_class, site);
    state.filter_node(pod_class, site, empty, result);
    const int wanted = result.most > 0
                           ? std::min(std::max(result.most, state.most_in_a_row(pod_class, site, empty)),
                                      state.waiting(pod_class))
                           : 0;
    for (Index entry = 0; entry < compiled.offerings_at(site).entries.size(); ++entry) {
      const Offer offer{site, entry};
      if (!state.limits().affords(offer)) continue;
      std::int64_t& pods = room[numbered.number_of(offer)];
      if (needs_trial && trial) {
        pods = trial->room_for(pod_class, trial->launch(offer, compiled.no_sites()));
        trial->undo_launch();
      } else {
        pods = empty.how_many_fit(compiled, pod_class, compiled.available(offer), wanted);
      }
    }
  }
  return room;
}

PlacementCandidates candidates_for(const NumberedProblem& numbered, const PlacementState& state,
                                   ClassIndex pod_class) {
  return CandidateFinder(numbered, state, pod_class).run();
}

}  // namespace nodesmith::solver
