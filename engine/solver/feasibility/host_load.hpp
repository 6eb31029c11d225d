#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// Adds the pods of `some` to the entry that has its `key`, or appends it.
template <typename Entries>
void add_pods(Entries& entries, const std::ranges::range_value_t<Entries>& some, auto key) {
  const auto at = std::ranges::find(entries, std::invoke(key, some), key);
  if (at == entries.end()) return entries.push_back(some);
  at->pods += some.pods;
}

// A Bloom filter with one hash. A large node has dozens of counters in a list, and is mostly asked about
// others.
class CounterFilter {
 public:
  [[nodiscard]] bool may_have(CounterIndex counter) const {
    return (words_[word_of(counter)] & bit_of(counter)) != 0;
  }
  // Returns whether it may have had it.
  bool add(CounterIndex counter) {
    const bool had = may_have(counter);
    words_[word_of(counter)] |= bit_of(counter);
    return had;
  }

 private:
  static constexpr Index kWords = 4;

  static Index word_of(CounterIndex counter) { return (counter / 64) % kWords; }
  static std::uint64_t bit_of(CounterIndex counter) { return std::uint64_t{1} << (counter % 64); }

  std::array<std::uint64_t, kWords> words_{};
};

// The pods that a plan puts on one host: their summed requests, what the host's per-node counters count, and
// the sites that they leave a new node. It checks nothing, so ask PlacementState first.
class HostLoad {
 public:
  HostLoad() = default;
  // Of a new node. The counts of its daemons are on its site.
  explicit HostLoad(const Compiled& compiled);
  // Of a new node with one pod.
  HostLoad(const Compiled& compiled, ClassIndex pod_class) : HostLoad(compiled) {
    add(compiled, pod_class, 1);
  }
  HostLoad(const Compiled& compiled, const ExistingNode& node);

  [[nodiscard]] AmountSpan used() const { return used_; }
  [[nodiscard]] int pods() const { return pods_; }
  [[nodiscard]] int count(CounterIndex counter) const {
    if (!counted_.may_have(counter)) return 0;
    const Count* at = std::ranges::find(counts_, counter, &Count::counter);
    return at == counts_.end() ? 0 : at->pods;
  }
  void for_each_counter(const auto& visit) const {
    for (const auto& [counter, pods] : counts_) {
      if (pods > 0) visit(counter);
    }
  }
  // The sites that all of its pods could have, with no regard to the other nodes.
  [[nodiscard]] const SiteSet& sites() const { return sites_; }
  // Those of them at which a node may be bought for these pods.
  [[nodiscard]] SiteSet sites_to_buy(const Compiled& compiled) const {
    return compiled.pods.share_special_sites ? sites_ - unneeded_ : sites_;
  }
  // For one of sites(): whether it is special, and none of the pods needs it.
  [[nodiscard]] bool is_unneeded(const Compiled& compiled, SiteIndex site) const {
    return compiled.pods.share_special_sites && unneeded_.has(site);
  }

  // How many more pods of the class fit in `available`, up to `wanted`.
  [[nodiscard]] int how_many_fit(const Compiled& compiled, ClassIndex pod_class, AmountSpan available,
                                 int wanted) const;
  // How many more would get their devices, at a site where order matters.
  [[nodiscard]] int how_many_allocate(const Compiled& compiled, ClassIndex pod_class, SiteIndex site,
                                      int wanted) const;
  // Of its pods with claims, in their order. Empty in a problem where that cannot matter.
  [[nodiscard]] const std::vector<Index>& demands() const { return demands_; }
  // Whether a new node at this site would keep enough options open.
  [[nodiscard]] bool meets_min_values(const Compiled& compiled, SiteIndex site) const;

  [[nodiscard]] const SharedCards& cards() const { return cards_; }

  // `card` is for pods that share a GPU.
  void add(const Compiled& compiled, ClassIndex pod_class, int pods, Card card = kAnyCard);
  // Leaves the sites as they were.
  void remove(const Compiled& compiled, ClassIndex pod_class, int pods) {
    change(compiled, pod_class, -pods);
  }

 private:
  struct Count {
    CounterIndex counter;
    int pods;
  };

  void count_in(CounterIndex counter, int pods) {
    if (!counted_.add(counter)) return counts_.push_back({counter, pods});
    add_pods(counts_, {counter, pods}, &Count::counter);
  }
  void change(const Compiled& compiled, ClassIndex pod_class, int pods, Card card = kAnyCard);

  InlineVector<Amount, 4> used_;
  InlineVector<Count, 8> counts_;
  CounterFilter counted_;
  SiteSet sites_;
  SiteSet waived_;
  SiteSet unneeded_;   // Kept only if the problem shares special sites.
  SharedCards cards_;  // Each that these pods have begun to use is a GPU in used_.
  std::vector<Index> demands_;
  int pods_ = 0;
};

}  // namespace nodesmith::solver
