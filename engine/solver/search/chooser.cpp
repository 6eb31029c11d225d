#include "solver/search/chooser.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// Looking for a larger type is slow, so a host that keeps having none is left at its size.
constexpr int kMostFailedGrowths = 24;

void keep_better(std::optional<Chooser::HostChoice>& best, std::optional<Chooser::HostChoice> other) {
  if (other && (!best || other->drawbacks < best->drawbacks)) best = std::move(other);
}

IndexedVector<HostIndex, HostLoad> existing_loads(const PlacementState& state) {
  IndexedVector<HostIndex, HostLoad> loads;
  loads.reserve(state.compiled().nodes.existing.size());
  for (HostIndex at = 0; at < state.compiled().nodes.existing.size(); ++at)
    loads.push_back(state.hosts()[at].load);
  return loads;
}

}  // namespace

HostNotes::HostNotes(const PlacementState& state) : promised(state.compiled(), existing_loads(state)) {}

Chooser::Chooser(const PlacementState& state, HostNotes& notes, ClassIndex pod_class,
                 const HeuristicOptions& heuristics, const SiteSet* within, Companion companion)
    : state_(state),
      notes_(notes),
      pod_class_(pod_class),
      companion_(companion),
      heuristics_(heuristics),
      alone_(compiled_, pod_class) {
  if (companion.pod_class != kNone) alone_.add(compiled_, companion.pod_class, 1);
  const std::vector<SiteSet>& partition = compiled_.cells_of(pod_class);
  cells_.reserve(partition.size());
  for (SiteSet sites : partition) {
    sites &= compiled_.sites_of(pod_class);
    if (within != nullptr) sites &= *within;
    if (sites.empty() || (heuristics.keep_topology && compiled_.site(sites.first()).affects_topology))
      continue;
    SiteCell& cell = cells_.emplace_back(
        SiteCell{.sites = sites, .first_site = sites.first(), .alone = offer_alone(sites)});
    if (const FilterResult result = filter_new_node({}, cell); result.most > 0) {
      const Site& site = compiled_.site(cell.alone.site);
      cell.of_new_node =
          Drawbacks{site.affects_topology,      Crowding::kAllFit, result.penalty, 0, true, site.rank, 0,
                    compiled_.price(cell.alone)};
    }
  }
}

Offer Chooser::offer_alone(const SiteSet& sites) const {
  for (const SiteSet& ranked : compiled_.nodes.sites_of_rank) {
    const Offer offer = best_offer(compiled_, state_.limits(), sites & ranked, alone_,
                                   {.spare_quotas = heuristics_.spare_quotas});
    if (offer.exists()) return offer;
  }
  return {};
}

FilterResult Chooser::filter_new_node(FilterResult result, const SiteCell& cell) const {
  if (!cell.alone.exists()) return {.most = 0};
  if (!compiled_.profile_of(pod_class_).node_rules.empty())
    state_.filter_node(pod_class_, cell.alone.site, HostLoad(), result);
  return result;
}

HostIndex Chooser::existing_host_in(SiteCell& cell) const {
  for (HostIndex& host = cell.next_host; host < compiled_.nodes.existing.size(); ++host) {
    host = notes_.promised.next_with_room(compiled_.request(pod_class_), host);
    if (host == compiled_.nodes.existing.size()) break;
    const ExistingNode& node = compiled_.nodes.existing[host];
    const HostLoad& load = notes_.promised.load_of(host);
    if (!cell.sites.has(node.site) || load.how_many_fit(compiled_, pod_class_, node.available, 1) == 0)
      continue;
    FilterResult result;
    state_.filter_node(pod_class_, node.site, load, result);
    if (result.most > 0 && result.penalty == Penalty{}) return host;
  }
  return kNone;
}

std::optional<Chooser::HostChoice> Chooser::best_cell() {
  std::optional<HostChoice> best;
  for (Index at = 0; at < cells_.size(); ++at) {
    SiteCell& cell = cells_[at];
    const FilterResult result = state_.filter_site(pod_class_, cell.first_site);
    if (result.most == 0) continue;
    Drawbacks drawbacks;
    const bool has_no_choice =
        cells_.size() == 1 && cell.of_new_node && cell.of_new_node->penalty == Penalty{};
    const HostIndex host = has_no_choice ? kNone : existing_host_in(cell);
    if (host == kNone) {
      if (!cell.of_new_node) continue;
      drawbacks = *cell.of_new_node;
    }
    drawbacks.penalty.add(result.penalty);
    drawbacks.overshoot = result.overshoot;
    if (best && !(drawbacks < best->drawbacks)) continue;
    if (!best) best.emplace();
    std::tie(best->drawbacks, best->cell, best->host, best->most) =
        std::tuple(drawbacks, at, host, host == kNone ? result.most : 1);
  }
  return best;
}

SiteSet Chooser::sites_like(const HostChoice& choice) const {
  SiteSet sites = cells_[choice.cell].sites;
  for (const SiteCell& cell : cells_) {
    const SiteIndex site = cell.first_site;
    FilterResult result = state_.filter_site(pod_class_, site);
    if (cell.alone.exists()) result = filter_new_node(result, cell);
    const bool is_as_safe = choice.drawbacks.affects_topology || !compiled_.site(site).affects_topology;
    if (result.most > 0 && result.penalty <= choice.drawbacks.penalty && is_as_safe) sites |= cell.sites;
  }
  return sites;
}

bool Chooser::admits_companion(SiteIndex site, HostLoad with_ours) const {
  with_ours.add(compiled_, pod_class_, 1);
  FilterResult result;
  state_.filter_node(companion_.pod_class, site, with_ours, result);
  return result.most > 0 && (!companion_.keeps_preferences || result.penalty == Penalty{});
}

bool Chooser::holds_expected(HostIndex host, const SiteSet& sites) const {
  if (expected_.empty()) return true;
  const HostState* node = host == kNone ? nullptr : &state_.hosts()[host];
  HostLoad all = node == nullptr ? HostLoad(compiled_) : node->load;
  for (const auto& [pod_class, pods] : expected_) all.add(compiled_, pod_class, pods);
  if (node != nullptr && !node->is_new()) {
    const auto may_go_there = [&](const ClassCount& some) {
      return compiled_.sites_of(some.pod_class).has(node->site);
    };
    return fits(all.used(), state_.available(host)) && std::ranges::all_of(expected_, may_go_there);
  }
  const Offer returned = node == nullptr ? Offer{} : node->offer;
  return best_offer(compiled_, state_.limits(), sites & all.sites(), all, {.returned = returned}).exists();
}

std::optional<Chooser::HostChoice> Chooser::launch_in(Index cell_index, const FilterResult& of_site) const {
  const SiteCell& cell = cells_[cell_index];
  const FilterResult result = filter_new_node(of_site, cell);
  if (result.most == 0 ||
      (companion_.pod_class != kNone && !admits_companion(cell.alone.site, HostLoad(compiled_))))
    return std::nullopt;
  const Site& site = compiled_.site(cell.alone.site);
  const double strain = heuristics_.spare_quotas ? state_.limits().strain(cell.alone) : 0;
  SiteSet sites = cell.sites & compiled_.nodes.sites_of_rank[site.rank];
  const Crowding crowding = holds_expected(kNone, sites) ? Crowding::kAllFit : Crowding::kOnANewNode;
  return HostChoice{.drawbacks = {site.affects_topology, crowding, result.penalty, result.overshoot, true,
                                  site.rank, strain, compiled_.cost(cell.alone)},
                    .cell = cell_index,
                    .offer = cell.alone,
                    .sites = std::move(sites)};
}

std::optional<Chooser::HostChoice> Chooser::join(Index cell_index, HostIndex host_index,
                                                 const FilterResult& of_site) {
  const HostState& host = state_.hosts()[host_index];
  const SiteSet& cell = cells_[cell_index].sites;
  if (host.is_new() ? !host.sites.intersects(cell) : !cell.has(host.site)) return std::nullopt;
  const bool fits_now = cell.has(host.site) &&
                        host.load.how_many_fit(compiled_, pod_class_, state_.available(host_index), 1) > 0;
  notes_.failed_growths.resize(state_.hosts().size());
  int& failed_growths = notes_.failed_growths[host_index];
  const bool may_grow = host.is_new() && (failed_growths <= kMostFailedGrowths ||
                                          std::ranges::any_of(compiled_.profile_of(pod_class_).node_rules,
                                                              &Rule::needs_neighbour));
  if (!fits_now && !may_grow) return std::nullopt;
  FilterResult result = of_site;
  state_.filter_node(pod_class_, host.site, host.load, result);
  if (result.most == 0 || (companion_.pod_class != kNone && !admits_companion(host.site, host.load)))
    return std::nullopt;

  HostLoad fuller = host.load;
  fuller.add(compiled_, pod_class_, 1);
  if (companion_.pod_class != kNone) fuller.add(compiled_, companion_.pod_class, 1);
  HostChoice choice{.drawbacks = {.penalty = result.penalty, .overshoot = result.overshoot},
                    .cell = cell_index,
                    .host = host_index};
  if (!expected_.empty() && !holds_expected(host_index, host.is_new() ? host.sites & cell : cell))
    choice.drawbacks.crowding = Crowding::kOnAHost;
  const bool holds_all = fits_now && fits(fuller.used(), state_.available(host_index));
  if (!host.is_new()) return holds_all ? std::optional(choice) : std::nullopt;

  choice.drawbacks.needs_buying = true;
  choice.sites = host.sites & cell;
  choice.offer = host.offer;
  if (holds_all && fuller.meets_min_values(compiled_, host.site)) return choice;
  const RemainingLimits& limits = state_.limits();
  choice.offer = best_offer(compiled_, limits, choice.sites, fuller,
                            {.returned = host.offer, .spare_quotas = heuristics_.spare_quotas});
  failed_growths = choice.offer.exists() ? 0 : failed_growths + 1;
  if (!choice.offer.exists()) return std::nullopt;
  choice.drawbacks.rank = compiled_.site(host.site).rank;
  choice.drawbacks.strain =
      heuristics_.spare_quotas ? limits.strain(choice.offer) - limits.strain(host.offer) - 1e-12 : 0;
  choice.drawbacks.cost = compiled_.price(choice.offer) - compiled_.price(host.offer) - 1e-12;
  return choice;
}

std::optional<Chooser::HostChoice> Chooser::best_host_in(Index cell_index) {
  SiteCell& cell = cells_[cell_index];
  const FilterResult of_site = state_.filter_site(pod_class_, cell.first_site);
  if (of_site.most == 0) return std::nullopt;
  if (cell.alone.exists() && !state_.limits().affords(cell.alone)) cell.alone = offer_alone(cell.sites);
  std::optional<HostChoice> best = launch_in(cell_index, of_site);

  const auto loses_nothing = [&](const std::optional<HostChoice>& choice) {
    return choice && choice->drawbacks.penalty == of_site.penalty &&
           choice->drawbacks.crowding == Crowding::kAllFit;
  };
  const auto hosts = state_.hosts().next_index();
  for (cell.next_host = std::max(cell.next_host, first_host_); cell.next_host < hosts; ++cell.next_host) {
    std::optional<HostChoice> choice = join(cell_index, cell.next_host, of_site);
    if (loses_nothing(choice) && (!best || choice->drawbacks < best->drawbacks)) return choice;
  }
  // The hosts that were passed over count again if a preference must be given up, or nothing else is left.
  const bool may_fit = !expected_.empty() || !compiled_.profile_of(pod_class_).node_rules.empty() ||
                       !compiled_.site(cell.first_site).quotas.empty();
  for (HostIndex host = first_host_; may_fit && !loses_nothing(best) && host < hosts; ++host)
    keep_better(best, join(cell_index, host, of_site));
  return best;
}

std::optional<Chooser::HostChoice> Chooser::best_host() {
  std::optional<HostChoice> best;
  for (Index at = 0; at < cells_.size(); ++at) keep_better(best, best_host_in(at));
  return best;
}

Penalty Chooser::least_penalty() const {
  std::optional<Penalty> least;
  for (const SiteCell& cell : cells_) {
    const FilterResult result = state_.filter_site(pod_class_, cell.first_site);
    if (result.most > 0) least = std::min(least.value_or(result.penalty), result.penalty);
  }
  return least.value_or(Penalty{});
}

std::optional<Chooser::HostChoice> Chooser::join_at_no_loss(HostIndex host) {
  std::optional<HostChoice> best;
  for (Index at = 0; at < cells_.size(); ++at) {
    const FilterResult of_site = state_.filter_site(pod_class_, cells_[at].first_site);
    if (of_site.most > 0) keep_better(best, join(at, host, of_site));
  }
  if (best && best->drawbacks.penalty != Penalty{} && best->drawbacks.penalty > least_penalty()) best.reset();
  return best;
}

void Chooser::reconsider(HostIndex host) {
  for (SiteCell& cell : cells_) cell.next_host = std::min(cell.next_host, host);
}

}  // namespace nodesmith::solver
