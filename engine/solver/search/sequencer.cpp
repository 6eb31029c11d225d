#include "solver/search/sequencer.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "solver/search/followers.hpp"

namespace nodesmith::solver {
namespace {

// A blocked class is tried again whenever one of its tallies changes, but only so often in vain.
constexpr int kMostVainWakes = 16;

bool needs_neighbour(const std::vector<Rule>& rules) {
  return std::ranges::count(rules, Rule::Test::kNear, &Rule::test) > 0;
}

void for_each_rule(const Profile& profile, const auto& visit) {
  for (const Rule& rule : profile.node_rules) visit(rule);
  for (const Rule& rule : profile.domain_rules) visit(rule);
}

void for_each_count(const Profile& profile, const auto& visit) {
  for (const Index tally : profile.node_counts) visit(tally);
  for (const Index tally : profile.domain_counts) visit(tally);
}

// Those that some node could take.
std::vector<Index> waiting_classes(const Cluster& cluster) {
  std::vector<Index> classes;
  for (Index at = 0; at < cluster.compiled().classes.size(); ++at) {
    if (cluster.waiting(at) > 0 && !cluster.compiled().classes[at].sites.empty()) classes.push_back(at);
  }
  return classes;
}

class Sequencer {
 public:
  Sequencer(Cluster start, const Sequencing& how, const Deadline& deadline)
      : draft_(std::move(start)),
        cluster_(draft_.cluster),
        compiled_(cluster_.compiled()),
        how_(how),
        deadline_(deadline),
        notes_(cluster_),
        classes_(waiting_classes(cluster_)),
        followers_(cluster_, classes_),
        readers_(compiled_.tallies.size()),
        states_(compiled_.classes.size()) {}

  Draft run() && {
    for (const Index pod_class : classes_) count_readers(pod_class, 1);
    sort_classes();
    for (std::int64_t before = -1; before < cluster_.placed() && !classes_.empty();) {
      before = cluster_.placed();
      for (const Index pod_class : classes_) run_with_expected(pod_class);
      std::erase_if(classes_, [&](Index pod_class) {
        return cluster_.waiting(pod_class) == 0 || !may_unblock(pod_class);
      });
    }
    return std::move(draft_);
  }

 private:
  struct ClassState {
    int vain_wakes = 0;
    bool is_asleep = false;
    bool is_pulling = false;
    bool was_expected = false;
    std::vector<Index> lot_of_cell;
  };
  enum class Turn : std::uint8_t {
    kOwn,
    kPulled,          // One pod, for a follower.
    kPulledAtNoLoss,  // The same, but the follower could do without, so the pod gives up no preference.
  };

  [[nodiscard]] const Profile& profile_of(Index pod_class) const { return compiled_.profile_of(pod_class); }

  // Whether placing other pods can open a place for the class.
  [[nodiscard]] bool may_unblock(Index pod_class) const {
    bool may = !compiled_.classes[pod_class].host_spreads.empty();
    for_each_rule(profile_of(pod_class),
                  [&](const Rule& rule) { may = may || rule.test != Rule::Test::kAtMost; });
    return may;
  }

  void count_readers(Index pod_class, int change) {
    for_each_rule(profile_of(pod_class), [&](const Rule& rule) {
      readers_[rule.tally] += change;
      if (rule.anywhere != kNone) readers_[rule.anywhere] += change;
    });
  }

  // Followers come first and pull their targets in. Spreads come before the pods that they merely count.
  [[nodiscard]] int stage_of(const Profile& profile) const {
    if (needs_neighbour(profile.node_rules) || needs_neighbour(profile.domain_rules)) {
      bool is_target = false;
      for_each_count(profile, [&](Index tally) { is_target = is_target || followers_.is_followed(tally); });
      return is_target ? 1 : 0;
    }
    const auto is_own = [](const Rule& rule) { return rule.source != Rule::Source::kRepelled; };
    if (std::ranges::any_of(profile.domain_rules, is_own)) return 2;
    return std::ranges::all_of(profile.node_rules, &Rule::is_order_free) ? 4 : 3;
  }

  void sort_classes() {
    std::vector<std::tuple<Index, int, double, Index>> keys;
    keys.reserve(classes_.size());
    for (const Index at : classes_) {
      const PodClass& pod_class = compiled_.classes[at];
      if (how_.order == ClassOrder::kConstrainedFirst) {
        // The packer chooses its own order, so the size matters only for room that is given away now.
        const bool size_matters = !how_.defer_nodes || !compiled_.standing.empty();
        keys.emplace_back(stage_of(profile_of(at)), pod_class.sites.count(),
                          size_matters ? -pod_class.bulk : 0, at);
      } else {
        const double size = how_.order == ClassOrder::kSmallestFirst ? pod_class.bulk : -pod_class.bulk;
        keys.emplace_back(profile_of(at).priority_level, 0, size, at);
      }
    }
    if (!std::ranges::is_sorted(keys)) std::ranges::sort(keys);
    std::ranges::transform(keys, classes_.begin(), [](const auto& key) { return std::get<3>(key); });
  }

  // Pods for which room was counted on go next, before others take it.
  void run_with_expected(Index first) {
    for (expected_.push_back(first); !expected_.empty();) {
      const Index pod_class = expected_.back();
      expected_.pop_back();
      run_with_woken(pod_class);
    }
  }

  void run_with_woken(Index first) {
    for (stack_.push_back(first); !stack_.empty();) {
      deadline_.throw_if_stopped();
      const Index pod_class = stack_.back();
      const std::size_t depth = stack_.size();
      const int before = cluster_.waiting(pod_class);
      run_class(pod_class);
      if (stack_.size() > depth) continue;
      stack_.pop_back();
      ClassState& state = states_[pod_class];
      state.vain_wakes = cluster_.waiting(pod_class) < before ? 0 : state.vain_wakes + 1;
      if (cluster_.waiting(pod_class) == 0 || state.is_asleep || state.vain_wakes > kMostVainWakes) continue;
      state.is_asleep = true;
      for_each_rule(profile_of(pod_class), [&](const Rule& rule) {
        if (rule.test != Rule::Test::kAtMost) sleepers_[rule.tally].push_back(pod_class);
      });
    }
    deadline_.report_placed(cluster_.placed());
  }

  // Until the class is done or blocked, or has woken one that was blocked before it and so goes first.
  void run_class(Index pod_class) {
    if (cluster_.waiting(pod_class) == 0) return;
    Chooser chooser(cluster_, notes_, pod_class, how_.manner);
    const std::size_t depth = stack_.size();
    for (int turn = 1; cluster_.waiting(pod_class) > 0 && stack_.size() == depth; ++turn) {
      if (turn % 256 == 0) deadline_.throw_if_stopped();
      if (!place_next(pod_class, chooser, defers(pod_class), Turn::kOwn)) return;
    }
  }

  [[nodiscard]] bool defers(Index pod_class) const {
    return how_.defer_nodes && !needs_neighbour(profile_of(pod_class).node_rules) &&
           compiled_.classes[pod_class].host_spreads.empty();
  }

  bool place_next(Index pod_class, Chooser& chooser, bool defer, Turn turn) {
    const bool only_one = turn != Turn::kOwn;
    std::vector<ClassCount> sharing;
    const auto choose = [&] {
      if (defer) return chooser.best_cell();
      chooser.expect(sharing = followers_.sharing_node_with(pod_class));
      return chooser.best_host();
    };
    std::optional<Chooser::Choice> choice = choose();
    if (!followers_.empty() && (!choice || choice->merit.regret.preferences > 0) &&
        pull_target(pod_class, chooser, choice)) {
      choice = choose();
    }
    if (!choice || (turn == Turn::kPulledAtNoLoss && choice->merit.regret != Regret{})) return false;
    for (const ClassCount& expected : sharing) {
      if (!std::exchange(states_[expected.pod_class].was_expected, true))
        expected_.push_back(expected.pod_class);
    }
    if (defer) {
      reserve(pod_class, chooser, *choice, only_one);
    } else {
      place(pod_class, *choice, only_one);
    }
    if (cluster_.waiting(pod_class) == 0) count_readers(pod_class, -1);
    if (!sleepers_.empty()) wake_sleepers(pod_class);
    return true;
  }

  void reserve(Index pod_class, const Chooser& chooser, const Chooser::Choice& choice, bool only_one) {
    const auto is_read = [&](Index tally) { return readers_[tally] > 0; };
    const bool is_pinned = only_one || std::ranges::any_of(profile_of(pod_class).domain_counts, is_read);
    const SiteSet& cell = chooser.cells()[choice.cell].sites;
    const int pods =
        only_one ? 1 : std::min(cluster_.waiting(pod_class), is_pinned ? choice.most : kUnlimited);
    auto lot = static_cast<Index>(draft_.lots.size());
    if (is_pinned && !only_one) {
      std::vector<Index>& known = states_[pod_class].lot_of_cell;
      known.resize(chooser.cells().size(), kNone);
      lot = known[choice.cell] = std::min(known[choice.cell], lot);
    }
    if (lot == draft_.lots.size())
      draft_.lots.push_back({pod_class, is_pinned ? cell : chooser.sites_like(choice)});
    if (choice.host != kNone) notes_.promised[choice.host].add(compiled_, pod_class, 1);
    cluster_.reserve(pod_class, chooser.cells()[choice.cell].first_site, pods);
    draft_.bookings.push_back({pod_class, kNone, lot, pods});
  }

  void place(Index pod_class, const Chooser::Choice& choice, bool only_one) {
    Index host = choice.host;
    if (host == kNone) {
      host = cluster_.launch(choice.offer, choice.sites);
    } else if (choice.offer.exists()) {
      cluster_.relaunch(host, choice.offer, choice.sites);
    }
    // The node's own daemons may have changed the verdict. The replay has the last word.
    const int pods = only_one ? 1 : std::max(1, cluster_.judge(pod_class, host).most);
    cluster_.place(pod_class, host, pods, choice.merit.regret);
    if (host < notes_.promised.size()) notes_.promised[host].add(compiled_, pod_class, pods);
    draft_.bookings.push_back({pod_class, host, kNone, pods});
  }

  void wake_sleepers(Index placed) {
    for_each_count(profile_of(placed), [&](Index tally) {
      const auto found = sleepers_.find(tally);
      if (found == sleepers_.end()) return;
      for (const Index sleeper : found->second) {
        if (std::exchange(states_[sleeper].is_asleep, false) && sleeper != placed) stack_.push_back(sleeper);
      }
      sleepers_.erase(found);
    });
  }

  // Places one pod that an affinity of the follower asks for, where the follower can then join it.
  bool pull_target(Index follower, Chooser& chooser, const std::optional<Chooser::Choice>& otherwise) {
    bool pulled = false;
    states_[follower].is_pulling = true;
    for_each_rule(profile_of(follower), [&](const Rule& rule) {
      if (pulled || rule.test != Rule::Test::kNear ||
          (otherwise && rule.penalty > otherwise->merit.regret.preferences))
        return;
      // A hard rule is met where the follower would go. Another target may let it spread further.
      const bool is_optional = otherwise && rule.is_hard();
      if (is_optional && otherwise->merit.overshoot == 0) return;
      for (const Chooser::Cell& cell : cells_for_follower(follower, chooser, rule)) {
        if (is_optional && !would_gain(follower, rule, chooser, *otherwise, cell)) continue;
        pulled = pull_into(follower, rule, cell.sites, is_optional ? Turn::kPulledAtNoLoss : Turn::kPulled);
        if (pulled) break;
      }
    });
    states_[follower].is_pulling = false;
    if (pulled) chooser.reconsider(draft_.bookings.back().host);
    return pulled;
  }

  // Whether the follower would give up less beside a new target in that cell than where it would go now.
  [[nodiscard]] bool would_gain(Index follower, const Rule& rule, const Chooser& chooser,
                                const Chooser::Choice& now, const Chooser::Cell& cell) const {
    const Index site = chooser.cells()[now.cell].first_site;
    const Regret here = cluster_.judge_site(follower, site, /*with_affinity=*/false).regret;
    const Regret there = cluster_.judge_site(follower, cell.first_site, /*with_affinity=*/false).regret;
    const bool node_is_at_fault = compiled_.tallies[rule.tally].key == Tally::kPerNode &&
                                  cluster_.judge_site(follower, site).regret < now.merit.regret;
    return node_is_at_fault ? there <= here : there < here;
  }

  // Best first.
  [[nodiscard]] std::vector<Chooser::Cell> cells_for_follower(Index follower, const Chooser& chooser,
                                                              const Rule& rule) const {
    const Tally& tally = compiled_.tallies[rule.tally];
    std::vector<Chooser::Cell> cells = chooser.cells();
    std::erase_if(cells, [&](const Chooser::Cell& cell) {
      const Index site = cell.first_site;
      const bool has_target =
          tally.key != Tally::kPerNode && cluster_.count(rule.tally, compiled_.domain_of(site, tally)) > 0;
      return has_target || cluster_.judge_site(follower, site, /*with_affinity=*/false).most == 0;
    });
    std::ranges::stable_sort(cells, {}, [&](const Chooser::Cell& cell) {
      const bool can_launch = cell.alone.exists();
      return std::tuple(cluster_.judge_site(follower, cell.first_site, /*with_affinity=*/false).regret,
                        !can_launch, can_launch ? compiled_.sites[cell.alone.site].rank : 0,
                        can_launch ? compiled_.price(cell.alone) : 0);
    });
    return cells;
  }

  bool pull_into(Index follower, const Rule& rule, SiteSet sites, Turn turn) {
    const Tally& tally = compiled_.tallies[rule.tally];
    const bool same_node = tally.key == Tally::kPerNode;
    if (!same_node) {
      const Index domain = compiled_.domain_of(sites.first(), tally);
      if (domain == Vocabulary::kAbsent) return false;
      for (Index site = 0; site < compiled_.sites.size(); ++site) {
        if (compiled_.domain_of(site, tally) == domain) sites.add(site);
      }
    }
    return std::ranges::any_of(followers_.targets_in(rule.tally), [&](Index target) {
      if (cluster_.waiting(target) == 0 || states_[target].is_pulling) return false;
      Chooser chooser(cluster_, notes_, target, how_.manner, &sites,
                      {same_node ? follower : kNone, turn == Turn::kPulledAtNoLoss});
      const bool defer = !same_node && defers(target) && followers_.sharing_node_with(target).empty();
      return place_next(target, chooser, defer, turn);
    });
  }

  Draft draft_;
  Cluster& cluster_;
  const Compiled& compiled_;
  Sequencing how_;
  const Deadline& deadline_;
  HostNotes notes_;
  std::vector<Index> classes_;  // Those that may yet get a place.
  Followers followers_;
  std::vector<int> readers_;  // By tally: the unfinished classes that have a rule on it.
  std::vector<ClassState> states_;
  std::unordered_map<Index, std::vector<Index>> sleepers_;  // By tally: blocked classes.
  std::vector<Index> stack_;
  std::vector<Index> expected_;
};

}  // namespace

Draft sequence(Cluster start, const Sequencing& how, const Deadline& deadline) {
  return Sequencer(std::move(start), how, deadline).run();
}

}  // namespace nodesmith::solver
