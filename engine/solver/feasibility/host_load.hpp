#pragma once

#include <algorithm>
#include <vector>

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// Adds the pods of `some` to the entry that has its `key`, or appends it.
template <typename Counted>
void add_pods(std::vector<Counted>& entries, const Counted& some, auto key) {
  const auto at = std::ranges::find(entries, std::invoke(key, some), key);
  if (at == entries.end()) return entries.push_back(some);
  at->pods += some.pods;
}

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
    const auto at = std::ranges::find(counts_, counter, &Count::counter);
    return at == counts_.end() ? 0 : at->pods;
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
  // Whether a new node at this site would keep enough options open.
  [[nodiscard]] bool meets_min_values(const Compiled& compiled, SiteIndex site) const;

  void add(const Compiled& compiled, ClassIndex pod_class, int pods);
  // Leaves the sites as they were.
  void remove(const Compiled& compiled, ClassIndex pod_class, int pods) {
    change(compiled, pod_class, -pods);
  }

 private:
  struct Count {
    CounterIndex counter;
    int pods;
  };

  void count_in(CounterIndex counter, int pods) { add_pods(counts_, {counter, pods}, &Count::counter); }
  void change(const Compiled& compiled, ClassIndex pod_class, int pods);

  std::vector<Amount> used_;
  std::vector<Count> counts_;
  SiteSet sites_;
  SiteSet waived_;
  SiteSet unneeded_;  // Kept only if the problem shares special sites.
  int pods_ = 0;
};

}  // namespace nodesmith::solver
