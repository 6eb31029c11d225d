#include "solver/search/sequencer.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <unordered_map>

#include "solver/pack/pod_groups.hpp"
#include "solver/search/followers.hpp"

namespace nodesmith::solver {
namespace {

// A blocked class is tried again whenever one of its counters changes, but only so often in vain.
constexpr int kMostVainWakes = 16;
// A target may pull targets of its own. Without a limit, a pull that fails would walk every path through the
// affinities.
constexpr int kMostNestedPulls = 64;
// After so many in a row, a class that has a place without its target tries ever more seldom.
constexpr unsigned kMostVainPulls = 4;

class Sequencer {
 public:
  Sequencer(PlacementState start, const Sequencing& how, const Deadline& deadline)
      : partial_(std::move(start)),
        how_(how),
        deadline_(deadline),
        readers_(compiled_.topology.counters.size()),
        progress_of_(compiled_.pods.classes.size()) {}

  PartialSolution run() && {
    if (how_.defer_nodes) partial_.first_provisional_host = state_.hosts().next_index();
    for (const ClassIndex pod_class : classes_) count_readers(pod_class, 1);
    sort_classes();
    partial_.steps.reserve(partial_.steps.size() + classes_.size());
    if (how_.defer_nodes) partial_.item_types.reserve(classes_.size());
    for (std::int64_t before = -1; before < state_.placed() && !classes_.empty();) {
      before = state_.placed();
      for (const ClassIndex pod_class : classes_) run_with_expected(pod_class);
      std::erase_if(classes_, [&](ClassIndex pod_class) {
        return state_.waiting(pod_class) == 0 || !may_unblock(compiled_, pod_class);
      });
    }
    return std::move(partial_);
  }

 private:
  struct SequencedClass {
    int vain_wakes = 0;
    unsigned vain_pulls = 0;
    bool is_asleep = false;
    bool is_pulling = false;
    bool was_expected = false;
    std::vector<Index> item_type_of_cell;
  };
  enum class TurnKind : std::uint8_t {
    kOwn,
    kPulled,          // One pod, for a follower.
    kPulledAtNoLoss,  // The same, but the follower could do without, so the pod gives up no preference.
  };

  [[nodiscard]] const Profile& profile_of(ClassIndex pod_class) const {
    return compiled_.profile_of(pod_class);
  }

  void count_readers(ClassIndex pod_class, int change) {
    profile_of(pod_class).for_each_rule([&](const Rule& rule) {
      readers_[rule.counter] += change;
      if (rule.anywhere != kNone) readers_[rule.anywhere] += change;
    });
  }

  // Followers come first and pull their targets in. Spreads come before the pods that they merely count.
  [[nodiscard]] int stage_of(const Profile& profile) const {
    if (follows_on_node(profile) ||
        std::ranges::count(profile.domain_rules, Rule::Test::kNear, &Rule::test) > 0) {
      bool is_target = false;
      profile.for_each_count(
          [&](CounterIndex counter) { is_target = is_target || followers_.is_followed(counter); });
      return is_target ? 1 : 0;
    }
    const auto is_own = [](const Rule& rule) { return rule.source != RuleSource::kRepelled; };
    if (std::ranges::any_of(profile.domain_rules, is_own)) return 2;
    return std::ranges::all_of(profile.node_rules, &Rule::is_order_free) ? 4 : 3;
  }

  void sort_classes() {
    std::vector<std::tuple<Index, int, double, ClassIndex>> keys;
    keys.reserve(classes_.size());
    for (const ClassIndex at : classes_) {
      const PodClass& pod_class = compiled_.pods.classes[at];
      if (how_.order == ClassOrder::kConstrainedFirst) {
        // The packer chooses its own order, so the size matters only for space that is given away now.
        const bool size_matters = !how_.defer_nodes || !compiled_.nodes.existing.empty();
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

  // Pods for which space was counted on go next, before others take it.
  void run_with_expected(ClassIndex first) {
    for (expected_.push_back(first); !expected_.empty();) {
      const ClassIndex pod_class = expected_.back();
      expected_.pop_back();
      run_with_woken(pod_class);
    }
  }

  void run_with_woken(ClassIndex first) {
    for (stack_.push_back(first); !stack_.empty();) {
      deadline_.throw_if_stopped();
      const ClassIndex pod_class = stack_.back();
      const std::size_t depth = stack_.size();
      const int before = state_.waiting(pod_class);
      run_class(pod_class);
      if (stack_.size() > depth) continue;
      stack_.pop_back();
      SequencedClass& progress = progress_of_[pod_class];
      progress.vain_wakes = state_.waiting(pod_class) < before ? 0 : progress.vain_wakes + 1;
      if (state_.waiting(pod_class) == 0 || progress.is_asleep || progress.vain_wakes > kMostVainWakes)
        continue;
      progress.is_asleep = true;
      profile_of(pod_class).for_each_rule([&](const Rule& rule) {
        if (rule.test != Rule::Test::kAtMost) sleepers_[rule.counter].push_back(pod_class);
      });
    }
    deadline_.report_placed(state_.placed());
  }

  // Until the class is done or blocked, or has woken one that was blocked before it and so goes first.
  void run_class(ClassIndex pod_class) {
    if (state_.waiting(pod_class) == 0) return;
    Chooser chooser(state_, notes_, pod_class, how_.heuristics);
    const std::size_t depth = stack_.size();
    if (how_.defer_nodes && !followers_.empty()) form_groups(pod_class, chooser);
    for (int turn = 1; state_.waiting(pod_class) > 0 && stack_.size() == depth; ++turn) {
      if (turn % 256 == 0) deadline_.throw_if_stopped();
      if (!place_next(pod_class, chooser, defers(pod_class), TurnKind::kOwn)) return;
    }
  }

  // For a class with one affinity on the hostname: gives each of its targets a provisional host and an equal
  // share of its pods, so that the packer gets many small groups. It leaves the pods that would lose by that.
  void form_groups(ClassIndex follower, Chooser& chooser) {
    const std::vector<Rule>& rules = profile_of(follower).node_rules;
    if (std::ranges::count(rules, Rule::Test::kNear, &Rule::test) != 1 ||
        !followers_.sharing_node_with(follower).empty())
      return;
    const Rule& rule = *std::ranges::find(rules, Rule::Test::kNear, &Rule::test);
    const auto join = [&](HostIndex host, int most) {
      const int before = state_.waiting(follower);
      while (state_.waiting(follower) > std::max(0, before - most)) {
        const std::optional<Chooser::HostChoice> choice = chooser.join_at_no_loss(host);
        if (!choice) break;
        place(follower, *choice, /*only_one=*/most != kUnlimited);
        after_placing(follower);
      }
      return state_.waiting(follower) < before;
    };
    const std::vector<HostIndex>& existing = followers_.hosts_in(rule.counter, /*are_new=*/false);
    for (std::size_t at = 0; at < existing.size() && state_.waiting(follower) > 0; ++at)
      join(existing[at], kUnlimited);
    const std::vector<HostIndex>& launched = followers_.hosts_in(rule.counter, /*are_new=*/true);
    auto targets = std::ssize(launched);
    for (const ClassIndex target : followers_.targets_in(rule.counter))
      targets += defers(target) ? state_.waiting(target) : 0;
    if (targets == 0) return;
    const auto share = static_cast<int>((state_.waiting(follower) + targets - 1) / targets);
    // Under a spread, the targets that have no domain yet must be kept for the domains that these leave out.
    const bool minds_domains = std::ranges::any_of(profile_of(follower).domain_rules, &Rule::is_hard);
    for (std::size_t left = minds_domains ? launched.size() : 0; left > 0 && state_.waiting(follower) > 0;
         --left)
      join(followers_.next_host_in(rule.counter), share);
    for (std::size_t refusals = 0; state_.waiting(follower) > 0 && refusals <= launched.size();) {
      deadline_.throw_if_stopped();
      const bool has_own = refusals == 0 && pull_to_new_node(follower, rule, chooser);
      if (launched.empty()) return;
      refusals = join(has_own ? partial_.steps.back().host : followers_.next_host_in(rule.counter), share)
                     ? 0
                     : refusals + 1;
    }
  }

  bool pull_to_new_node(ClassIndex follower, const Rule& rule, const Chooser& chooser) {
    for (const ClassIndex target : followers_.targets_in(rule.counter)) {
      if (state_.waiting(target) == 0 || !defers(target)) continue;
      const Penalty least = chooser.least_penalty();
      SiteSet sites = compiled_.no_sites();
      for (const Chooser::SiteCell& cell : chooser.cells()) {
        const FilterResult result = state_.filter_site(follower, cell.first_site);
        if (result.most > 0 && result.penalty == least) sites |= cell.sites;
      }
      Chooser for_target(state_, notes_, target, how_.heuristics, &sites,
                         {follower, /*keeps_preferences=*/true, /*on_a_new_node=*/true});
      if (place_next(target, for_target, /*defer=*/false, TurnKind::kPulledAtNoLoss)) return true;
    }
    return false;
  }

  [[nodiscard]] bool defers(ClassIndex pod_class) const {
    return how_.defer_nodes && !follows_on_node(profile_of(pod_class)) &&
           compiled_.pods.classes[pod_class].host_spreads.empty();
  }

  bool place_next(ClassIndex pod_class, Chooser& chooser, bool defer, TurnKind turn) {
    const bool only_one = turn != TurnKind::kOwn;
    std::vector<ClassCount> sharing;
    const auto choose = [&] {
      if (defer) return chooser.best_cell();
      chooser.expect(sharing = followers_.sharing_node_with(pod_class));
      return chooser.best_host();
    };
    std::optional<Chooser::HostChoice> choice = choose();
    if (!followers_.empty() && (!choice || choice->drawbacks.penalty.preferences > 0) &&
        pull_target(pod_class, chooser, choice)) {
      choice = choose();
    }
    if (!choice || (turn == TurnKind::kPulledAtNoLoss && choice->drawbacks.penalty != Penalty{}))
      return false;
    for (const ClassCount& expected : sharing) {
      if (!std::exchange(progress_of_[expected.pod_class].was_expected, true))
        expected_.push_back(expected.pod_class);
    }
    if (defer) {
      assign_domains(pod_class, chooser, *choice, only_one);
    } else {
      place(pod_class, *choice, only_one);
    }
    after_placing(pod_class);
    return true;
  }

  void after_placing(ClassIndex pod_class) {
    if (state_.waiting(pod_class) == 0) count_readers(pod_class, -1);
    if (!sleepers_.empty()) wake_sleepers(pod_class);
  }

  void assign_domains(ClassIndex pod_class, const Chooser& chooser, const Chooser::HostChoice& choice,
                      bool only_one) {
    const auto is_read = [&](CounterIndex counter) { return readers_[counter] > 0; };
    const bool is_pinned = only_one || std::ranges::any_of(profile_of(pod_class).domain_counts, is_read);
    const SiteSet& cell = chooser.cells()[choice.cell].sites;
    const int pods = only_one ? 1 : std::min(state_.waiting(pod_class), is_pinned ? choice.most : kUnlimited);
    auto item_type = static_cast<Index>(partial_.item_types.size());
    if (is_pinned && !only_one) {
      std::vector<Index>& known = progress_of_[pod_class].item_type_of_cell;
      known.resize(chooser.cells().size(), kNone);
      item_type = known[choice.cell] = std::min(known[choice.cell], item_type);
    }
    if (item_type == partial_.item_types.size())
      partial_.item_types.push_back({pod_class, is_pinned ? cell : chooser.sites_like(choice)});
    if (choice.host != kNone) notes_.promised.promise(choice.host, pod_class, 1);
    state_.assign_domains(pod_class, chooser.cells()[choice.cell].first_site, pods);
    partial_.steps.push_back({pod_class, kNone, item_type, pods});
  }

  void place(ClassIndex pod_class, const Chooser::HostChoice& choice, bool only_one) {
    HostIndex host = choice.host;
    if (host == kNone) {
      host = state_.launch(choice.offer, choice.sites);
    } else if (choice.offer.exists()) {
      state_.relaunch(host, choice.offer, choice.sites);
    }
    // The node's own daemons may have changed the result. The replay has the last word.
    const int pods = only_one ? 1 : std::max(1, state_.filter(pod_class, host).most);
    followers_.note_placement(pod_class, host);
    state_.place(pod_class, host, pods, choice.drawbacks.penalty);
    notes_.promised.promise(host, pod_class, pods);
    partial_.steps.push_back({pod_class, host, kNone, pods});
  }

  void wake_sleepers(ClassIndex placed) {
    profile_of(placed).for_each_count([&](CounterIndex counter) {
      const auto found = sleepers_.find(counter);
      if (found == sleepers_.end()) return;
      for (const ClassIndex sleeper : found->second) {
        if (std::exchange(progress_of_[sleeper].is_asleep, false) && sleeper != placed)
          stack_.push_back(sleeper);
      }
      sleepers_.erase(found);
    });
  }

  // Places one pod that an affinity of the follower asks for, where the follower can then join it.
  bool pull_target(ClassIndex follower, Chooser& chooser,
                   const std::optional<Chooser::HostChoice>& otherwise) {
    SequencedClass& progress = progress_of_[follower];
    nested_pulls_ = pulls_under_way_ == 0 ? 0 : nested_pulls_ + 1;
    if (nested_pulls_ > kMostNestedPulls) return false;
    progress.vain_pulls += otherwise ? 1 : 0;
    if (otherwise && progress.vain_pulls > kMostVainPulls && !std::has_single_bit(progress.vain_pulls))
      return false;
    bool pulled = false;
    progress.is_pulling = true;
    ++pulls_under_way_;
    profile_of(follower).for_each_rule([&](const Rule& rule) {
      if (pulled || rule.test != Rule::Test::kNear ||
          (otherwise && rule.penalty > otherwise->drawbacks.penalty.preferences))
        return;
      // A hard rule is met where the follower would go. Another target may let it spread further.
      const bool is_optional = otherwise && rule.is_hard();
      if (is_optional && otherwise->drawbacks.overshoot == 0) return;
      const TopologyCounter& counter = compiled_.counter(rule.counter);
      std::set<Index> domains;  // A target may go anywhere in one, whichever of its cells is the follower's.
      for (const Chooser::SiteCell& cell : cells_for_follower(follower, chooser, rule)) {
        if (is_optional && !would_gain(follower, rule, chooser, *otherwise, cell)) continue;
        if (!counter.is_per_node() && !domains.insert(compiled_.domain_of(cell.first_site, counter)).second)
          continue;
        pulled = pull_into(follower, rule, cell.sites,
                           is_optional ? TurnKind::kPulledAtNoLoss : TurnKind::kPulled);
        if (pulled) break;
      }
    });
    --pulls_under_way_;
    progress.is_pulling = false;
    if (!pulled) return false;
    progress.vain_pulls = 0;
    chooser.reconsider(partial_.steps.back().host);
    return true;
  }

  // Whether the follower would give up less beside a new target in that cell than where it would go now.
  [[nodiscard]] bool would_gain(ClassIndex follower, const Rule& rule, const Chooser& chooser,
                                const Chooser::HostChoice& now, const Chooser::SiteCell& cell) const {
    const SiteIndex site = chooser.cells()[now.cell].first_site;
    const Penalty here = state_.filter_site(follower, site, /*with_affinity=*/false).penalty;
    const Penalty there = state_.filter_site(follower, cell.first_site, /*with_affinity=*/false).penalty;
    const bool node_adds_penalty = compiled_.counter(rule.counter).is_per_node() &&
                                   state_.filter_site(follower, site).penalty < now.drawbacks.penalty;
    return node_adds_penalty ? there <= here : there < here;
  }

  // Best first.
  [[nodiscard]] std::vector<Chooser::SiteCell> cells_for_follower(ClassIndex follower, const Chooser& chooser,
                                                                  const Rule& rule) const {
    const TopologyCounter& counter = compiled_.counter(rule.counter);
    std::vector<Chooser::SiteCell> cells = chooser.cells();
    std::erase_if(cells, [&](const Chooser::SiteCell& cell) {
      const SiteIndex site = cell.first_site;
      const bool has_target =
          !counter.is_per_node() && state_.count(rule.counter, compiled_.domain_of(site, counter)) > 0;
      return has_target || state_.filter_site(follower, site, /*with_affinity=*/false).most == 0;
    });
    std::ranges::stable_sort(cells, {}, [&](const Chooser::SiteCell& cell) {
      const bool can_launch = cell.alone.exists();
      return std::tuple(state_.filter_site(follower, cell.first_site, /*with_affinity=*/false).penalty,
                        !can_launch, can_launch ? compiled_.site(cell.alone.site).rank : 0,
                        can_launch ? compiled_.price(cell.alone) : 0);
    });
    return cells;
  }

  bool pull_into(ClassIndex follower, const Rule& rule, SiteSet sites, TurnKind turn) {
    const TopologyCounter& counter = compiled_.counter(rule.counter);
    const bool same_node = counter.is_per_node();
    if (!same_node) {
      const Index domain = compiled_.domain_of(sites.first(), counter);
      if (domain == Vocabulary::kAbsent) return false;
      const auto is_there = [&](SiteIndex site) { return compiled_.domain_of(site, counter) == domain; };
      sites |= SiteSet::all(compiled_.nodes.sites.size()).where(is_there);
    }
    return std::ranges::any_of(followers_.targets_in(rule.counter), [&](ClassIndex target) {
      if (state_.waiting(target) == 0 || progress_of_[target].is_pulling) return false;
      Chooser chooser(state_, notes_, target, how_.heuristics, &sites,
                      {same_node ? follower : kNone, turn == TurnKind::kPulledAtNoLoss,
                       same_node && how_.heuristics.targets_apart});
      const bool defer = !same_node && defers(target) && followers_.sharing_node_with(target).empty();
      return place_next(target, chooser, defer, turn);
    });
  }

  PartialSolution partial_;
  PlacementState& state_ = partial_.state;
  const Compiled& compiled_ = state_.compiled();
  Sequencing how_;
  const Deadline& deadline_;
  HostNotes notes_{state_};
  std::vector<ClassIndex> classes_ = state_.waiting_classes();  // Those that may yet get a place.
  Followers followers_{state_, classes_};
  IndexedVector<CounterIndex, int> readers_;  // The unfinished classes that have a rule on it.
  IndexedVector<ClassIndex, SequencedClass> progress_of_;
  std::unordered_map<CounterIndex, std::vector<ClassIndex>> sleepers_;  // Blocked classes.
  std::vector<ClassIndex> stack_;
  std::vector<ClassIndex> expected_;
  int pulls_under_way_ = 0;
  int nested_pulls_ = 0;  // Within the outermost.
};

}  // namespace

PartialSolution sequence(PlacementState start, const Sequencing& how, const Deadline& deadline) {
  return Sequencer(std::move(start), how, deadline).run();
}

}  // namespace nodesmith::solver
