#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/compile/compiled.hpp"
#include "solver/feasibility/host_load.hpp"
#include "solver/feasibility/hostname_counts.hpp"
#include "solver/feasibility/remaining_limits.hpp"

namespace nodesmith::solver {

// An existing node or a new one.
struct HostState {
  Offer offer;  // Of a new node.
  Index site = kNone;
  SiteSet sites;  // Where a new node could be launched as well, for the pods that it has so far.
  HostLoad load;

  [[nodiscard]] bool is_new() const { return offer.exists(); }
};

// Some pods of one class are placed.
struct PlacementStep {
  Index pod_class = kNone;
  Index host = kNone;
  int pods = 0;
};

struct FilterResult {
  int most = kUnlimited;          // The pods that may follow each other now, at this penalty. 0: refused.
  Penalty penalty;                // For each of them.
  int overshoot = 0;              // By how many pods the preferences that are not met are missed.
  const Rule* refusal = nullptr;  // The hard rule that refuses, if one does.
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

// The gate: the state of a cluster while pods are placed one after the other, and the only check of the rules
// between them. Searches propose; a plan is what passes through here (see replay.hpp).
class PlacementState {
 public:
  // With the existing nodes as its first hosts.
  explicit PlacementState(const Compiled& compiled);

  [[nodiscard]] const Compiled& compiled() const { return *compiled_; }
  [[nodiscard]] const std::vector<HostState>& hosts() const { return hosts_; }
  [[nodiscard]] const std::vector<PlacementStep>& steps() const { return steps_; }
  [[nodiscard]] const RemainingLimits& limits() const { return limits_; }
  [[nodiscard]] int waiting(Index pod_class) const { return waiting_[pod_class]; }
  [[nodiscard]] std::int64_t placed() const { return placed_; }
  [[nodiscard]] std::span<const Amount> available(Index host) const;
  [[nodiscard]] int count(Index counter, Index domain) const {
    return counts_[compiled_->counters[counter].offset + domain];
  }
  [[nodiscard]] double price() const;  // Of the new nodes.
  [[nodiscard]] Score score() const;

  // The rules on domains, and the penalty that the site's labels and taints bring.
  [[nodiscard]] FilterResult filter_site(Index pod_class, Index site, bool with_affinity = true) const;
  // Adds the rules on one node to a result. A new node has its site's daemons besides its load.
  void filter_node(Index pod_class, Index site, const HostLoad& load, FilterResult& result) const;
  // Only the hard rules that no later pod, and no other order, could satisfy once they are broken.
  [[nodiscard]] bool may_ever_take(Index pod_class, Index site, const HostLoad& load) const;
  // Every rule, for the host as it is.
  [[nodiscard]] FilterResult filter(Index pod_class, Index host) const;
  // For the class's domain rule at this position, which tests a skew.
  [[nodiscard]] int emptiest_domain(Index pod_class, std::size_t rule) const;

  void expect_steps(std::size_t steps) { steps_.reserve(steps); }
  // `sites` are where the node may yet move. Returns the host.
  Index launch(Offer offer, const SiteSet& sites);
  // Changes a new node to an offer within the narrower `sites`.
  void relaunch(Index host, Offer offer, const SiteSet& sites);
  // The caller has checked it.
  void place(Index pod_class, Index host, int pods, const Penalty& penalty);
  // Takes the last step back. The arguments are its host's earlier load, and its penalty.
  void undo_place(const HostLoad& before, const Penalty& penalty);
  // Counts pods in the site's domains and leaves their nodes to be chosen later. Adds no step.
  void reserve(Index pod_class, Index site, int pods);
  // Likewise for the daemon pods of so many new nodes.
  void reserve_daemons(Index site, int nodes) { count_in(compiled_->sites[site].daemon_counts, site, nodes); }

 private:
  [[nodiscard]] int limit_in(const Rule& rule, Index domain) const {
    return rule.limits == kNone ? rule.limit : compiled_->domain_limits[rule.limits][domain];
  }
  [[nodiscard]] bool is_first_of_its_group(const Rule& rule) const;
  [[nodiscard]] bool is_outranked(const HostState& host, Index pod_class) const;
  void count_in(std::span<const Index> counters, Index site, int pods);

  const Compiled* compiled_;
  std::vector<HostState> hosts_;
  std::vector<PlacementStep> steps_;
  std::vector<int> counts_;
  std::vector<int> waiting_;
  std::vector<Index> affecting_sites_;  // The hazardous sites that have a new node.
  HostCounts host_counts_;
  RemainingLimits limits_;
  Penalty penalty_;
  std::int64_t placed_ = 0;
};

}  // namespace nodesmith::solver
