#include "solver/search/chooser.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// Looking for a larger type is slow, so a host that keeps having none is left at its size.
constexpr int kMostFailedGrowths = 24;

void keep_better(std::optional<Chooser::Choice>& best, std::optional<Chooser::Choice> other) {
  if (other && (!best || other->merit < best->merit)) best = std::move(other);
}

}  // namespace

HostNotes::HostNotes(const Cluster& cluster) {
  for (Index at = 0; at < cluster.compiled().standing.size(); ++at)
    promised.push_back(cluster.hosts()[at].load);
}

Chooser::Chooser(const Cluster& cluster, HostNotes& notes, Index pod_class, const Manner& manner,
                 const SiteSet* within, Companion companion)
    : cluster_(cluster),
      compiled_(cluster.compiled()),
      notes_(notes),
      pod_class_(pod_class),
      companion_(companion),
      manner_(manner),
      alone_(compiled_) {
  alone_.add(compiled_, pod_class, 1);
  if (companion.pod_class != kNone) alone_.add(compiled_, companion.pod_class, 1);
  const std::vector<SiteSet>& partition = compiled_.partitions[compiled_.profile_of(pod_class).cells];
  cells_.reserve(partition.size());
  for (SiteSet sites : partition) {
    sites &= compiled_.classes[pod_class].sites;
    if (within != nullptr) sites &= *within;
    if (sites.empty() || (manner.shun_hazards && compiled_.sites[sites.first()].hazardous)) continue;
    Cell& cell =
        cells_.emplace_back(Cell{.sites = sites, .first_site = sites.first(), .alone = offer_alone(sites)});
    if (const Verdict verdict = judge_new_node({}, cell); verdict.most > 0) {
      const Site& site = compiled_.sites[cell.alone.site];
      cell.of_new_node =
          Merit{site.hazardous, 0, verdict.regret, 0, true, site.rank, 0, compiled_.price(cell.alone)};
    }
  }
}

Offer Chooser::offer_alone(const SiteSet& sites) const {
  for (const SiteSet& ranked : compiled_.sites_of_rank) {
    const Offer offer =
        best_offer(compiled_, cluster_.budget(), sites & ranked, alone_, {.thrifty = manner_.thrifty});
    if (offer.exists()) return offer;
  }
  return {};
}

Verdict Chooser::judge_new_node(Verdict verdict, const Cell& cell) const {
  if (!cell.alone.exists()) return {.most = 0};
  if (!compiled_.profile_of(pod_class_).node_rules.empty())
    cluster_.judge_node(pod_class_, cell.alone.site, Load(), verdict);
  return verdict;
}

Index Chooser::promise_of_room(Cell& cell) const {
  for (Index& host = cell.next_host; host < compiled_.standing.size(); ++host) {
    const StandingNode& node = compiled_.standing[host];
    const Load& load = notes_.promised[host];
    if (!cell.sites.has(node.site) || load.room_for(compiled_, pod_class_, node.room, 1) == 0) continue;
    Verdict verdict;
    cluster_.judge_node(pod_class_, node.site, load, verdict);
    if (verdict.most > 0 && verdict.regret == Regret{}) return host;
  }
  return kNone;
}

std::optional<Chooser::Choice> Chooser::best_cell() {
  std::optional<Choice> best;
  for (Index at = 0; at < cells_.size(); ++at) {
    Cell& cell = cells_[at];
    const Verdict verdict = cluster_.judge_site(pod_class_, cell.first_site);
    if (verdict.most == 0) continue;
    Merit merit;
    const bool has_no_choice = cells_.size() == 1 && cell.of_new_node && cell.of_new_node->regret == Regret{};
    const Index host = has_no_choice ? kNone : promise_of_room(cell);
    if (host == kNone) {
      if (!cell.of_new_node) continue;
      merit = *cell.of_new_node;
    }
    merit.regret.add(verdict.regret);
    merit.overshoot = verdict.overshoot;
    if (best && !(merit < best->merit)) continue;
    if (!best) best.emplace();
    std::tie(best->merit, best->cell, best->host, best->most) =
        std::tuple(merit, at, host, host == kNone ? verdict.most : 1);
  }
  return best;
}

SiteSet Chooser::sites_like(const Choice& choice) const {
  SiteSet sites = cells_[choice.cell].sites;
  for (const Cell& cell : cells_) {
    const Index site = cell.first_site;
    Verdict verdict = cluster_.judge_site(pod_class_, site);
    if (cell.alone.exists()) verdict = judge_new_node(verdict, cell);
    const bool is_as_safe = choice.merit.hazardous || !compiled_.sites[site].hazardous;
    if (verdict.most > 0 && verdict.regret <= choice.merit.regret && is_as_safe) sites |= cell.sites;
  }
  return sites;
}

bool Chooser::admits_companion(Index site, Load with_ours) const {
  with_ours.add(compiled_, pod_class_, 1);
  Verdict verdict;
  cluster_.judge_node(companion_.pod_class, site, with_ours, verdict);
  return verdict.most > 0 && (!companion_.keeps_preferences || verdict.regret == Regret{});
}

bool Chooser::holds_expected(Index host, const SiteSet& sites) const {
  if (expected_.empty()) return true;
  const Host* node = host == kNone ? nullptr : &cluster_.hosts()[host];
  Load all = node == nullptr ? Load(compiled_) : node->load;
  for (const auto& [pod_class, pods] : expected_) all.add(compiled_, pod_class, pods);
  if (node != nullptr && !node->is_new()) {
    const auto may_stand = [&](const ClassCount& some) {
      return compiled_.classes[some.pod_class].sites.has(node->site);
    };
    return fits(all.used(), cluster_.room(host)) && std::ranges::all_of(expected_, may_stand);
  }
  const Offer returned = node == nullptr ? Offer{} : node->offer;
  return best_offer(compiled_, cluster_.budget(), sites & all.sites(), all, {.returned = returned}).exists();
}

std::optional<Chooser::Choice> Chooser::launch_in(Index cell_index, const Verdict& of_site) const {
  const Cell& cell = cells_[cell_index];
  const Verdict verdict = judge_new_node(of_site, cell);
  if (verdict.most == 0 ||
      (companion_.pod_class != kNone && !admits_companion(cell.alone.site, Load(compiled_))))
    return std::nullopt;
  const Site& site = compiled_.sites[cell.alone.site];
  const double strain = manner_.thrifty ? cluster_.budget().strain(cell.alone) : 0;
  SiteSet sites = cell.sites & compiled_.sites_of_rank[site.rank];
  const int shortage = holds_expected(kNone, sites) ? 0 : 1;
  return Choice{.merit = {site.hazardous, shortage, verdict.regret, verdict.overshoot, true, site.rank,
                          strain, compiled_.cost(cell.alone)},
                .cell = cell_index,
                .offer = cell.alone,
                .sites = std::move(sites)};
}

std::optional<Chooser::Choice> Chooser::join(Index cell_index, Index host_index, const Verdict& of_site) {
  const Host& host = cluster_.hosts()[host_index];
  const SiteSet& cell = cells_[cell_index].sites;
  if (host.is_new() ? !host.sites.intersects(cell) : !cell.has(host.site)) return std::nullopt;
  const bool fits_now =
      cell.has(host.site) && host.load.room_for(compiled_, pod_class_, cluster_.room(host_index), 1) > 0;
  notes_.failed_growths.resize(cluster_.hosts().size());
  int& failed_growths = notes_.failed_growths[host_index];
  const bool may_grow = host.is_new() && (failed_growths <= kMostFailedGrowths ||
                                          std::ranges::any_of(compiled_.profile_of(pod_class_).node_rules,
                                                              &Rule::needs_neighbour));
  if (!fits_now && !may_grow) return std::nullopt;
  Verdict verdict = of_site;
  cluster_.judge_node(pod_class_, host.site, host.load, verdict);
  if (verdict.most == 0 || (companion_.pod_class != kNone && !admits_companion(host.site, host.load)))
    return std::nullopt;

  Load fuller = host.load;
  fuller.add(compiled_, pod_class_, 1);
  if (companion_.pod_class != kNone) fuller.add(compiled_, companion_.pod_class, 1);
  Choice choice{.merit = {.regret = verdict.regret, .overshoot = verdict.overshoot},
                .cell = cell_index,
                .host = host_index};
  if (!expected_.empty() && !holds_expected(host_index, host.is_new() ? host.sites & cell : cell))
    choice.merit.shortage = 2;
  const bool holds_all = fits_now && fits(fuller.used(), cluster_.room(host_index));
  if (!host.is_new()) return holds_all ? std::optional(choice) : std::nullopt;

  choice.merit.needs_buying = true;
  choice.sites = host.sites & cell;
  choice.offer = host.offer;
  if (holds_all && fuller.meets_min_values(compiled_, host.site)) return choice;
  const Budget& budget = cluster_.budget();
  choice.offer = best_offer(compiled_, budget, choice.sites, fuller,
                            {.returned = host.offer, .thrifty = manner_.thrifty});
  failed_growths = choice.offer.exists() ? 0 : failed_growths + 1;
  if (!choice.offer.exists()) return std::nullopt;
  choice.merit.rank = compiled_.sites[host.site].rank;
  choice.merit.strain = manner_.thrifty ? budget.strain(choice.offer) - budget.strain(host.offer) - 1e-12 : 0;
  choice.merit.cost = compiled_.price(choice.offer) - compiled_.price(host.offer) - 1e-12;
  return choice;
}

std::optional<Chooser::Choice> Chooser::best_host_in(Index cell_index) {
  Cell& cell = cells_[cell_index];
  const Verdict of_site = cluster_.judge_site(pod_class_, cell.first_site);
  if (of_site.most == 0) return std::nullopt;
  if (cell.alone.exists() && !cluster_.budget().affords(cell.alone)) cell.alone = offer_alone(cell.sites);
  std::optional<Choice> best = launch_in(cell_index, of_site);
  const auto loses_nothing = [&](const std::optional<Choice>& choice) {
    return choice && choice->merit.regret == of_site.regret && choice->merit.shortage == 0;
  };
  const auto hosts = static_cast<Index>(cluster_.hosts().size());
  for (; cell.next_host < hosts; ++cell.next_host) {
    std::optional<Choice> choice = join(cell_index, cell.next_host, of_site);
    if (loses_nothing(choice) && (!best || choice->merit < best->merit)) return choice;
  }
  // The hosts that were passed over count again if a preference must be given up, or nothing else is left.
  const bool may_have_room = !expected_.empty() || !compiled_.profile_of(pod_class_).node_rules.empty() ||
                             !compiled_.sites[cell.first_site].quotas.empty();
  for (Index host = 0; may_have_room && !loses_nothing(best) && host < hosts; ++host)
    keep_better(best, join(cell_index, host, of_site));
  return best;
}

std::optional<Chooser::Choice> Chooser::best_host() {
  std::optional<Choice> best;
  for (Index at = 0; at < cells_.size(); ++at) keep_better(best, best_host_in(at));
  return best;
}

void Chooser::reconsider(Index host) {
  for (Cell& cell : cells_) cell.next_host = std::min(cell.next_host, host);
}

}  // namespace nodesmith::solver
