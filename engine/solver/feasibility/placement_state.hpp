#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/compile/compiled.hpp"
#include "solver/feasibility/host_load.hpp"
#include "solver/feasibility/hostname_counts.hpp"
#include "solver/feasibility/remaining_limits.hpp"

// The state of a plan while its pods are placed, and the check of each placement. Start at PlacementState.
namespace nodesmith::solver {

// A *host*: a node that exists, or that the plan launches.
struct HostState {
  Offer offer;  // Of a new node.
  SiteIndex site = kNone;
  SiteSet sites;  // Where a new node could be launched as well, for the pods that it has so far.
  HostLoad load;

  [[nodiscard]] bool is_new() const { return offer.exists(); }
};

// Some pods of one class are placed.
struct PlacementStep {
  ClassIndex pod_class = kNone;
  HostIndex host = kNone;
  int pods = 0;
};

// What the rules say of placing pods of one class on one host, now.
struct FilterResult {
  int most = kUnlimited;          // How many pods may be placed there in a row, at this penalty. 0: refused.
  Penalty penalty;                // For each of them.
  int overshoot = 0;              // By how many pods the preferences that are not met are missed.
  const Rule* refusal = nullptr;  // The hard rule that refuses, if one does.
  int most_by_hard_rules = kUnlimited;  // The same at any penalty, unless it is refused. Room plays no part.
};

// Ranks plans by what users steer by, and then by cost. Less is better.
struct Score {
  std::vector<int> unplaced;  // By priority level.
  Penalty penalty;
  int outranked = 0;      // Pods on new nodes whose every pod a better-ranked offer could take.
  std::int64_t cost = 0;  // In billionths, so that the order of adding makes no difference.
  int new_nodes = 0;
  int pods_on_new_nodes = 0;

  auto operator<=>(const Score&) const = default;
};

[[nodiscard]] std::int64_t in_billionths(double cost);

// The feasibility check: the hosts, counts and quotas while pods are placed one after the other. As in
// kube-scheduler, a pod is filtered against the pods that came before it, and later ones never undo the
// result.
//
// Ask filter() before place(), which checks nothing. Searches may cut corners with the other methods, because
// a plan is only what passes through here again from the start (replay.hpp). Not thread-safe, but it can be
// copied.
class PlacementState {
 public:
  // With the existing nodes as its first hosts.
  explicit PlacementState(const Compiled& compiled);

  [[nodiscard]] const Compiled& compiled() const { return *compiled_; }
  [[nodiscard]] const IndexedVector<HostIndex, HostState>& hosts() const { return hosts_; }
  [[nodiscard]] const std::vector<PlacementStep>& steps() const { return steps_; }
  [[nodiscard]] const RemainingLimits& limits() const { return limits_; }
  [[nodiscard]] int waiting(ClassIndex pod_class) const { return waiting_[pod_class]; }
  // Those with waiting pods that some node could take alone.
  [[nodiscard]] std::vector<ClassIndex> waiting_classes() const;
  [[nodiscard]] std::int64_t placed() const { return placed_; }
  [[nodiscard]] AmountSpan available(HostIndex host) const;
  // In thousandths. Whole GPUs count as taken from the highest number down. 0 for a card that is not there.
  [[nodiscard]] Amount free_on_card(HostIndex host, Card card) const;
  [[nodiscard]] int count(CounterIndex counter, Index domain) const {
    return counts_[compiled_->counter(counter).offset + domain];
  }
  [[nodiscard]] double price() const;  // Of the new nodes.
  [[nodiscard]] Score score() const;
  // Whether the counts that were kept step by step equal those of the hosts and the steps. They do not after
  // assign_domains(). Slow: for assertions.
  [[nodiscard]] bool is_consistent() const;

  // The rules on domains, and the penalty that the site's labels and taints bring.
  [[nodiscard]] FilterResult filter_site(ClassIndex pod_class, SiteIndex site,
                                         bool with_affinity = true) const;
  // Adds the rules on one node to a result. A new node has its site's daemons besides its load.
  void filter_node(ClassIndex pod_class, SiteIndex site, const HostLoad& load, FilterResult& result) const;
  // Only the hard rules that no later pod, and no other order, could satisfy once they are broken.
  [[nodiscard]] bool may_ever_take(ClassIndex pod_class, SiteIndex site, const HostLoad& load) const;
  // Every rule, for the host as it is.
  [[nodiscard]] FilterResult filter(ClassIndex pod_class, HostIndex host) const;

  // How many pods the hard rules between pods accept in a row, if they accept one.
  [[nodiscard]] int most_in_a_row(ClassIndex pod_class, SiteIndex site, const HostLoad& load) const;
  // How many of the waiting pods it could take in a row, whatever they prefer.
  [[nodiscard]] int room_for(ClassIndex pod_class, HostIndex host) const;

  void expect_steps(std::size_t steps) { steps_.reserve(steps); }
  // `sites` are where the node may yet move. Returns the host.
  HostIndex launch(Offer offer, const SiteSet& sites);
  // Takes back the last launch, whose node is empty.
  void undo_launch();
  // Changes a new node to an offer within the narrower `sites`.
  void relaunch(HostIndex host, Offer offer, const SiteSet& sites);
  // `penalty` is for each pod, as filter() gave it.
  void place(ClassIndex pod_class, HostIndex host, int pods, const Penalty& penalty, Card card = kAnyCard);
  // Takes one pod off a host. The steps and the penalty stay as they are, so no plan can be made of it after.
  void remove(ClassIndex pod_class, HostIndex host);
  // Takes the last step back. The arguments are its host's earlier load, and its penalty.
  void undo_place(const HostLoad& before, const Penalty& penalty);
  // Counts pods in the site's domains and leaves their nodes to be chosen later. Adds no step.
  void assign_domains(ClassIndex pod_class, SiteIndex site, int pods);
  // Likewise for the daemon pods of so many new nodes.
  void count_daemons(SiteIndex site, int nodes) {
    count_in(compiled_->site(site).daemon_counts, site, nodes);
  }

 private:
  [[nodiscard]] int limit_in(const Rule& rule, Index domain) const {
    return rule.limits == kNone ? rule.limit : compiled_->topology.domain_limits[rule.limits][domain];
  }
  // The count in the emptiest domain of the spread at this position among the class's domain rules. It is 0
  // with fewer domains than minDomains.
  [[nodiscard]] int global_minimum(ClassIndex pod_class, std::size_t rule, Index except = kNone) const;
  // By the host's resources and its pool's minValues.
  [[nodiscard]] int how_many_fit(ClassIndex pod_class, HostIndex host, int wanted) const;
  [[nodiscard]] bool is_first_of_its_group(const Rule& rule) const;
  [[nodiscard]] bool is_outranked(const HostState& host, ClassIndex pod_class) const;
  void count_in(std::span<const CounterIndex> counters, SiteIndex site, int pods);

  const Compiled* compiled_;
  IndexedVector<HostIndex, HostState> hosts_;
  std::vector<PlacementStep> steps_;
  std::vector<int> counts_;  // Laid out as CompiledTopology::running_counts.
  IndexedVector<ClassIndex, int> waiting_;
  std::vector<SiteIndex> affecting_sites_;  // The sites that affect topology and have a new node.
  HostCounts host_counts_;
  RemainingLimits limits_;
  Penalty penalty_;
  std::int64_t placed_ = 0;
};

}  // namespace nodesmith::solver
