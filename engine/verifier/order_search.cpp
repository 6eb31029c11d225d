#include "verifier/order_search.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <ranges>
#include <tuple>
#include <unordered_set>

#include "base/disjoint_sets.hpp"
#include "base/random.hpp"

// The search goes backwards: it takes away a pod that would pass if it came last, and so on. Taking from the
// fullest domain first nearly always works at once. Otherwise it backtracks, and in the end tries forwards.
namespace nodesmith::verifier {
namespace {

// In looks at a pod, for all backtracking together.
constexpr std::int64_t kMostWork = 30'000'000;
constexpr int kAscents = 8;

// Pods that the rules cannot tell apart.
struct AlikePods {
  const OrderedPod* rules = nullptr;
  std::vector<Index> pods;
  std::size_t left = 0;
  std::uint64_t hash = 0;
};

class OrderSearch {
 public:
  explicit OrderSearch(const OrderProblem& problem)
      : problem_(problem),
        tallies_(problem.tallies),
        domains_of_(tallies_.size(), kNone),
        needed_by_(tallies_.size()),
        is_total_(tallies_.size()),
        minimums_(problem.domains.size(), -1) {
    for (const OrderedPod& pod : problem.pods) {
      for (const Index tally : pod.adds_to) ++tallies_[tally];
      for (const auto& [tally, total] : pod.affinities) {
        ++needed_by_[tally];
        is_total_[total] = true;
      }
    }
    for (Index domains = 0; domains < problem.domains.size(); ++domains) {
      for (const Index tally : problem.domains[domains]) domains_of_[tally] = domains;
    }
  }

  FoundOrder run() && {
    for (auto& [root, part] : independent_parts()) order(part);
    return std::move(found_);
  }

 private:
  using Part = std::vector<AlikePods>;
  struct Turn {
    Index taken = kNone;
    std::size_t attempt = 0;
  };

  [[nodiscard]] std::map<Index, Part> independent_parts() const {
    DisjointSets linked(tallies_.size() + 1);
    std::vector<bool> is_tested(tallies_.size());
    for (const std::vector<Index>& domains : problem_.domains) {
      for (const Index tally : domains) {
        linked.join(tally, domains.front());
        is_tested[tally] = true;
      }
    }
    std::map<const OrderedPod*, std::vector<Index>,
             decltype([](const OrderedPod* a, const OrderedPod* b) { return *a < *b; })>
        alike;
    for (Index at = 0; at < problem_.pods.size(); ++at) alike[&problem_.pods[at]].push_back(at);
    const auto tests_of = [](const OrderedPod& pod) {
      std::vector<Index> tallies;
      tallies.reserve(pod.spreads.size());
      for (const auto& spread : pod.spreads) tallies.push_back(spread.tally);
      for (const auto& [tally, total] : pod.affinities) tallies.insert(tallies.end(), {tally, total});
      return tallies;
    };
    for (const auto& [pod, members] : alike) {
      for (const Index tally : tests_of(*pod)) is_tested[tally] = true;
    }
    std::vector<Index> anchors;
    for (const auto& [pod, members] : alike) {
      std::vector<Index> tallies = tests_of(*pod);
      std::ranges::copy_if(pod->adds_to, std::back_inserter(tallies),
                           [&](Index tally) { return is_tested[tally]; });
      for (const Index tally : tallies) linked.join(tally, tallies.front());
      anchors.push_back(tallies.empty() ? static_cast<Index>(tallies_.size()) : tallies.front());
    }
    std::map<Index, Part> parts;
    Random hashes(0);
    auto anchor = anchors.begin();
    for (const auto& [pod, members] : alike)
      parts[linked.root(*anchor++)].push_back({pod, members, members.size(), hashes.next()});
    return parts;
  }

  int minimum_of(Index domains) {
    if (domains == kNone) return 0;
    int& known = minimums_[domains];
    if (known < 0)
      known = std::ranges::min(problem_.domains[domains] |
                               std::views::transform([&](Index at) { return tallies_[at]; }));
    return known;
  }

  // `is_counted`: the tallies have the pod, which is to be the last of those that they have.
  bool passes(const OrderedPod& pod, bool is_counted) {
    const auto before = [&](Index tally) {
      return tallies_[tally] - (is_counted ? static_cast<int>(std::ranges::count(pod.adds_to, tally)) : 0);
    };
    const auto within_skew = [&](const OrderedPod::SpreadTest& spread) {
      return before(spread.tally) - std::min(minimum_of(spread.domains), before(spread.tally)) <= spread.most;
    };
    const auto has_neighbour = [&](const OrderedPod::AffinityTest& test) { return before(test.tally) > 0; };
    const auto is_first = [&](const OrderedPod::AffinityTest& test) { return before(test.total) == 0; };
    return std::ranges::all_of(pod.spreads, within_skew) &&
           (std::ranges::all_of(pod.affinities, has_neighbour) ||
            (pod.may_start_group && std::ranges::all_of(pod.affinities, is_first)));
  }

  // Without it, no other pod passes any less.
  [[nodiscard]] bool helps_nobody(const OrderedPod& pod) const {
    return std::ranges::none_of(pod.adds_to,
                                [&](Index tally) { return domains_of_[tally] != kNone || is_total_[tally]; });
  }

  // Less is taken first.
  std::tuple<int, int, int, bool> harm_of(const OrderedPod& pod) {
    int stranded = 0;
    int least_lead = std::numeric_limits<int>::max();
    int leads = 0;
    for (const Index tally : pod.adds_to) {
      const auto own = std::ranges::count(pod.affinities, tally, &OrderedPod::AffinityTest::tally);
      stranded += tallies_[tally] == 1 && needed_by_[tally] > own ? 1 : 0;
      if (domains_of_[tally] == kNone) continue;
      const int lead = tallies_[tally] - minimum_of(domains_of_[tally]);
      least_lead = std::min(least_lead, lead);
      leads += lead;
    }
    return {stranded, -least_lead, -leads, pod.spreads.empty() && pod.affinities.empty()};
  }

  // The next best pods to take, or none.
  Index choice(const Part& part, std::size_t attempt) {
    std::vector<std::pair<std::tuple<int, int, int, bool>, Index>> ranked;
    for (Index at = 0; at < part.size(); ++at) {
      if (part[at].left == 0 || !passes(*part[at].rules, /*is_counted=*/true)) continue;
      if (helps_nobody(*part[at].rules)) return attempt == 0 ? at : kNone;
      ranked.emplace_back(harm_of(*part[at].rules), at);
    }
    if (attempt >= ranked.size()) return kNone;
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(attempt));
    return ranked[attempt].second;
  }

  void count(AlikePods& alike, int pods) {
    alike.left += pods;
    hash_ += alike.hash * pods;
    for (const Index tally : alike.rules->adds_to) {
      tallies_[tally] += pods;
      if (domains_of_[tally] != kNone) minimums_[domains_of_[tally]] = -1;
    }
    for (const auto& test : alike.rules->affinities) needed_by_[test.tally] += pods;
  }

  // Pods with rules come first, and then those for the emptiest domains. Empty unless every pod passes.
  std::vector<Turn> greedy_ascent(Part& part) {
    std::size_t pods = 0;
    for (AlikePods& alike : part) {
      count(alike, -static_cast<int>(alike.left));
      pods += alike.pods.size();
    }
    std::vector<Turn> turns(pods);
    for (Turn& turn : std::views::reverse(turns)) {
      std::tuple<bool, bool, int, std::uint64_t> best;
      for (Index at = 0; at < part.size(); ++at) {
        const OrderedPod& pod = *part[at].rules;
        if (part[at].left == part[at].pods.size() || !passes(pod, /*is_counted=*/false)) continue;
        const std::tuple key(pod.affinities.empty(), pod.spreads.empty(), -std::get<2>(harm_of(pod)),
                             random_.next());
        if (turn.taken == kNone || key < best) std::tie(best, turn.taken) = std::pair(key, at);
      }
      if (turn.taken == kNone) return {};
      count(part[turn.taken], 1);
    }
    return turns;
  }

  // Returns the pods that could be taken, the last to come first.
  std::vector<Turn> longest_descent(Part& part) {
    std::size_t pods = 0;
    for (const AlikePods& alike : part) pods += alike.left;
    std::unordered_set<std::uint64_t> dead_ends;
    std::vector<Turn> turns;
    std::vector<Turn> longest;
    for (std::size_t attempt = 0; turns.size() < pods;) {
      if (!dead_ends.empty()) work_ += std::ssize(part);
      if (!dead_ends.empty() && work_ > kMostWork) {
        for (int left = kAscents; left > 0; --left) {
          if (std::vector<Turn> whole = greedy_ascent(part); !whole.empty()) return whole;
        }
        found_.is_undecided = true;
        break;
      }
      if (const Index next = dead_ends.contains(hash_) ? kNone : choice(part, attempt); next != kNone) {
        count(part[next], -1);
        turns.push_back({next, std::exchange(attempt, 0)});
        continue;
      }
      if (turns.size() > longest.size()) longest = turns;
      if (turns.empty()) break;
      dead_ends.insert(hash_);
      count(part[turns.back().taken], 1);
      attempt = turns.back().attempt + 1;
      turns.pop_back();
    }
    return turns.size() > longest.size() ? turns : longest;
  }

  void order(Part& part) {
    std::vector<Index> backwards;
    for (const Turn& turn : longest_descent(part)) {
      backwards.push_back(part[turn.taken].pods.back());
      part[turn.taken].pods.pop_back();
    }
    // Those that are left come first, in turns, so that only the ones too many fail.
    for (bool any = true; std::exchange(any, false);) {
      for (AlikePods& alike : part) {
        if (alike.pods.empty()) continue;
        found_.pods.push_back(alike.pods.back());
        alike.pods.pop_back();
        any = true;
      }
    }
    found_.pods.insert(found_.pods.end(), backwards.rbegin(), backwards.rend());
  }

  const OrderProblem& problem_;
  std::vector<int> tallies_;  // With the pods that have not been taken.
  std::vector<Index> domains_of_;
  std::vector<int> needed_by_;  // By tally: the affinities of those pods.
  std::vector<bool> is_total_;
  std::vector<int> minimums_;  // -1: not known.
  std::uint64_t hash_ = 0;
  std::int64_t work_ = 0;
  Random random_{0};
  FoundOrder found_;
};

}  // namespace

FoundOrder search_order(const OrderProblem& problem) { return OrderSearch(problem).run(); }

}  // namespace nodesmith::verifier
