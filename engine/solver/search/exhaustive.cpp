#include "solver/search/exhaustive.hpp"

#include <algorithm>
#include <tuple>

#include "solver/search/ordering.hpp"

namespace nodesmith::solver {
namespace {

constexpr std::int64_t kMostStepsForOrders = 5'000;

class Exhaustive {
 public:
  Exhaustive(PlacementState& best, std::int64_t effort, const Deadline& deadline, ClassIndex focus)
      : compiled_(best.compiled()), best_(best), effort_(effort), deadline_(deadline) {
    list_pods(focus);
    hosts_.reserve(hosts_.size() + pods_.size());
  }

  bool run() && {
    branch(0);
    return effort_ > 0 && !skipped_orders_;
  }

 private:
  // Where one pod goes. With no host, nowhere.
  struct PodAssignment {
    HostIndex host = 0;
    Index cell = 0;

    auto operator<=>(const PodAssignment&) const = default;
  };

  void list_pods(ClassIndex focus) {
    const auto to_place = [&](ClassIndex at) {
      return compiled_.pods.classes[at].size - (focus == kNone || at == focus ? 0 : best_.waiting(at));
    };
    std::vector<ClassIndex> classes;
    cells_.resize(compiled_.pods.classes.size());
    for (ClassIndex at = 0; at < compiled_.pods.classes.size(); ++at) {
      const PodClass& pod_class = compiled_.pods.classes[at];
      for (const SiteSet& cell : compiled_.cells_of(at)) {
        if (cell.intersects(pod_class.sites)) cells_[at].push_back(cell & pod_class.sites);
      }
      std::ranges::stable_sort(cells_[at], {}, [&](const SiteSet& cell) {
        return compiled_.choice_of(at).penalty_at(cell.first());
      });
      if (cells_[at].empty()) {
        so_far_.unplaced[compiled_.profile_of(at).priority_level] += pod_class.size;
      } else {
        classes.push_back(at);
        so_far_.unplaced[compiled_.profile_of(at).priority_level] += pod_class.size - to_place(at);
        so_far_.penalty.add(least_penalty(at), to_place(at));
      }
    }
    // Pods with rules first: where they cannot all be placed, that shows before the others multiply the
    // cases.
    std::ranges::stable_sort(classes, {}, [&](ClassIndex at) {
      const Profile& profile = compiled_.profile_of(at);
      return std::tuple(profile.priority_level, at != focus,
                        profile.domain_rules.empty() && profile.node_rules.empty(),
                        -compiled_.pods.classes[at].bulk);
    });
    for (const ClassIndex at : classes) pods_.insert(pods_.end(), to_place(at), at);
    decisions_.resize(pods_.size());
  }

  [[nodiscard]] Penalty least_penalty(ClassIndex pod_class) const {
    return compiled_.choice_of(pod_class).penalty_at(cells_[pod_class].front().first());
  }

  // Every part of `so_far_` can only grow.
  bool goes_on() {
    ++branches_;
    if (branches_ % 256 == 0 && deadline_.is_over()) effort_ = 0;
    --effort_;
    return effort_ > 0 && so_far_ < to_beat_;
  }

  void branch(std::size_t depth) {
    if (!goes_on()) return;
    if (depth == pods_.size())
      return choose_offers(compiled_.nodes.existing.next_index(), RemainingLimits(compiled_));
    const ClassIndex pod_class = pods_[depth];
    // Pods of one class are alike, so their decisions may as well come in order.
    const PodAssignment least =
        depth > 0 && pods_[depth - 1] == pod_class ? decisions_[depth - 1] : PodAssignment{};
    const auto hosts = hosts_.next_index();
    effort_ -= hosts / 16;
    for (HostIndex host = least.host; host <= hosts; ++host) {
      for (Index cell = 0; cell < cells_[pod_class].size(); ++cell) {
        if (host < hosts) {
          try_host(depth, {host, cell});
        } else {
          try_new_hosts(depth, {host, cell});
        }
      }
    }
    decisions_[depth] = {kNone, 0};
    int& unplaced = so_far_.unplaced[compiled_.profile_of(pod_class).priority_level];
    ++unplaced;
    so_far_.penalty.add(least_penalty(pod_class), -1);
    branch(depth + 1);
    so_far_.penalty.add(least_penalty(pod_class));
    --unplaced;
  }

  void try_new_hosts(std::size_t depth, PodAssignment decision) {
    // Nodes that twins open one after the other are alike but for their cells.
    const bool follows_twin =
        depth > 0 && pods_[depth - 1] == pods_[depth] && decisions_[depth - 1].host + 1 == decision.host;
    if (follows_twin && opened_by_[decision.host - 1] == pods_[depth] &&
        decision.cell < decisions_[depth - 1].cell)
      return;
    opened_by_.resize(decision.host + 1, kNone);
    opened_by_[decision.host] = pods_[depth];
    hosts_.push_back({.sites = compiled_.nodes.launch_sites, .load = HostLoad(compiled_)});
    ++so_far_.new_nodes;
    // Daemons that count beyond their node make a site affect topology, and such a site is a cell of its own.
    const SiteIndex site = cells_[pods_[depth]][decision.cell].first();
    const int with_daemons = compiled_.site(site).affects_topology ? 1 : 0;
    counts_.count_daemons(site, with_daemons);
    if (with_daemons == 0 || none_is_repelled(depth)) try_host(depth, decision);
    counts_.count_daemons(site, -with_daemons);
    --so_far_.new_nodes;
    hosts_.pop_back();
  }

  // Of the pods that are decided.
  [[nodiscard]] bool none_is_repelled(std::size_t depth) const {
    for (std::size_t at = 0; at < depth; ++at) {
      if (decisions_[at].host == kNone) continue;
      const SiteIndex site = cells_[pods_[at]][decisions_[at].cell].first();
      for (const Rule& rule : compiled_.profile_of(pods_[at]).domain_rules) {
        const bool repels = rule.source == RuleSource::kAntiAffinity || rule.source == RuleSource::kRepelled;
        const Index domain = compiled_.domain_of(site, rule);
        if (repels && rule.is_hard() && domain != Vocabulary::kAbsent &&
            counts_.count(rule.counter, domain) > rule.limit)
          return false;
      }
    }
    return true;
  }

  void try_host(std::size_t depth, PodAssignment decision) {
    const ClassIndex pod_class = pods_[depth];
    const SiteSet& cell = cells_[pod_class][decision.cell];
    HostState& host = hosts_[decision.host];
    const bool is_new = decision.host >= compiled_.nodes.existing.size();
    if (is_new ? !host.sites.intersects(cell) : !cell.has(host.site)) return;
    if (!counts_.may_ever_take(pod_class, cell.first(), host.load)) return;
    if (!is_new && host.load.how_many_fit(compiled_, pod_class,
                                          compiled_.nodes.existing[decision.host].available, 1) == 0)
      return;

    const HostState before = host;
    host.load.add(compiled_, pod_class, 1);
    if (is_new) {
      host.sites &= cell;
      host.offer = best_offer(compiled_, full_limits_, host.sites, host.load, {.partial = true});
    }
    if (!is_new || host.offer.exists()) {
      const std::int64_t extra_cost = is_new ? cost_of(host) - cost_of(before) : 0;
      Penalty penalty = compiled_.choice_of(pod_class).penalty_at(cell.first());
      penalty.add(least_penalty(pod_class), -1);
      const auto account = [&](int times) {
        so_far_.cost += extra_cost * times;
        so_far_.penalty.add(penalty, times);
        so_far_.pods_on_new_nodes += is_new ? times : 0;
        counts_.assign_domains(pod_class, cell.first(), times);
      };
      decisions_[depth] = decision;
      account(1);
      if (spreads_may_hold(depth)) branch(depth + 1);
      account(-1);
    }
    hosts_[decision.host] = before;
  }

  [[nodiscard]] std::int64_t cost_of(const HostState& host) const {
    return host.offer.exists() ? in_billionths(compiled_.cost(host.offer)) : 0;
  }

  // The last pod of this class in its domain sees the class's others there, and the running pods. The
  // emptiest domain can at most gain its share of the pods that are undecided.
  [[nodiscard]] bool spreads_may_hold(std::size_t depth) const {
    const ClassIndex pod_class = pods_[depth];
    const Profile& profile = compiled_.profile_of(pod_class);
    const auto twins_where = [&](const auto& is_same) {
      int twins = 0;
      for (std::size_t at = 0; at <= depth; ++at)
        twins += pods_[at] == pod_class && is_same(decisions_[at]) ? 1 : 0;
      return twins;
    };
    const PodAssignment own = decisions_[depth];
    if (const int most = most_on_a_node(compiled_, pod_class);
        most < kUnlimited && twins_where([&](PodAssignment other) { return other.host == own.host; }) > most)
      return false;
    for (std::size_t at = 0; at < profile.domain_rules.size() && !compiled_.topology.changed_by_launches;
         ++at) {
      const Rule& rule = profile.domain_rules[at];
      if (!rule.is_hard() || rule.test != Rule::Test::kSkew || !rule.self) continue;
      const TopologyCounter& counter = compiled_.counter(rule.counter);
      const auto domain_at = [&](PodAssignment decision) {
        return compiled_.domain_of(cells_[pod_class][decision.cell].first(), counter);
      };
      const int level = compiled_.topology.running_counts[counter.offset + domain_at(own)] - rule.limit +
                        twins_where([&](PodAssignment other) { return domain_at(other) == domain_at(own); });
      int spare = 0;
      for (const ClassIndex later : std::span(pods_).subspan(depth + 1)) {
        spare +=
            static_cast<int>(std::ranges::count(compiled_.profile_of(later).domain_counts, rule.counter));
      }
      for (const Index domain : compiled_.sure_domains(pod_class, at)) {
        spare -= std::max(0, level - counts_.count(rule.counter, domain));
      }
      if (spare < 0) return false;
    }
    return true;
  }

  // Each new node has its cheapest offer. Quotas, ranks and special types can make another one right.
  void choose_offers(HostIndex at, const RemainingLimits& limits) {
    if (!goes_on()) return;
    if (at == hosts_.size()) return try_orders();
    const Offer cheapest = hosts_[at].offer;
    for (const Offer offer : offers_for(hosts_[at], limits)) {
      const std::int64_t extra_cost =
          in_billionths(compiled_.cost(offer)) - in_billionths(compiled_.cost(cheapest));
      RemainingLimits left = limits;
      left.buy(hosts_[at].offer = offer);
      so_far_.cost += extra_cost;
      choose_offers(HostIndex(at + 1), left);
      so_far_.cost -= extra_cost;
    }
    hosts_[at].offer = cheapest;
  }

  // Cheapest first, and without those that an earlier one of the same rank matches in what it takes of
  // quotas.
  [[nodiscard]] std::vector<Offer> offers_for(const HostState& host, const RemainingLimits& limits) const {
    if (compiled_.nodes.quotas.empty() && compiled_.nodes.sites_of_rank.size() == 1 &&
        !compiled_.pods.share_special_sites)
      return {host.offer};
    std::vector<Offer> all;
    for (const SiteIndex site : host.sites) {
      if (host.load.is_unneeded(compiled_, site)) continue;
      const bool is_rationed = !compiled_.site(site).quotas.empty();
      for (const Index entry : compiled_.offerings_at(site).frontier) {
        if (!fits(host.load.used(), compiled_.available({site, entry})) || !limits.affords({site, entry}))
          continue;
        if (host.load.meets_min_values(compiled_, site)) all.push_back({site, entry});
        if (!is_rationed) break;
      }
    }
    std::ranges::stable_sort(all, {}, [&](Offer offer) { return compiled_.price(offer); });
    std::vector<Offer> kept;
    for (const Offer offer : all) {
      const auto matches = [&](Offer other) {
        return compiled_.site(other.site).rank == compiled_.site(offer.site).rank &&
               limits.takes_no_more(other, offer);
      };
      if (std::ranges::none_of(kept, matches)) kept.push_back(offer);
    }
    return kept;
  }

  void try_orders() {
    PlacementState start(compiled_);
    for (const HostState& host : std::span(hosts_).subspan(compiled_.nodes.existing.size()))
      start.launch(host.offer, host.sites);
    effort_ -= 4 + (std::ssize(compiled_.nodes.existing) / 2);
    std::vector<PlacementStep> steps;
    for (std::size_t at = 0; at < pods_.size(); ++at) {
      if (decisions_[at].host != kNone) steps.push_back({pods_[at], decisions_[at].host, 1});
    }
    // One hopeless grouping of many pods has too many orders to try them all.
    const std::int64_t allowed = std::min(effort_, kMostStepsForOrders);
    std::int64_t left = allowed;
    std::optional<PlacementState> done = place_in_best_order(start, steps, left);
    effort_ -= allowed - left;
    skipped_orders_ = skipped_orders_ || left <= 0;
    if (!done || !(done->score() < to_beat_)) return;
    best_ = std::move(*done);
    to_beat_ = best_.score();
  }

  const Compiled& compiled_;
  PlacementState& best_;
  Score to_beat_ = best_.score();
  std::int64_t effort_;
  std::int64_t branches_ = 0;
  bool skipped_orders_ = false;
  const Deadline& deadline_;
  PlacementState counts_{compiled_};  // Only its counters are used.
  RemainingLimits full_limits_{compiled_};
  IndexedVector<HostIndex, HostState> hosts_ = counts_.hosts();
  Score so_far_{.unplaced = std::vector<int>(compiled_.pods.priority_levels)};
  IndexedVector<ClassIndex, std::vector<SiteSet>> cells_;  // The least penalty first.
  std::vector<ClassIndex> pods_;                           // The class of each.
  std::vector<PodAssignment> decisions_;
  std::vector<ClassIndex> opened_by_ = std::vector<ClassIndex>(compiled_.nodes.existing.size());
};

}  // namespace

bool search_exhaustively(PlacementState& best, std::int64_t steps, const Deadline& deadline) {
  return Exhaustive(best, steps, deadline, kNone).run();
}

void search_for_each_waiting_class(PlacementState& best, std::int64_t steps, const Deadline& deadline) {
  for (ClassIndex at = 0; at < best.compiled().pods.classes.size(); ++at) {
    if (best.waiting(at) > 0 && !best.compiled().sites_of(at).empty())
      Exhaustive(best, steps, deadline, at).run();
  }
}

}  // namespace nodesmith::solver
