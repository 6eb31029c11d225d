#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/compile/compiled.hpp"
#include "solver/feasibility/hostname_counts.hpp"
#include "solver/feasibility/host_load.hpp"
#include "solver/feasibility/remaining_limits.hpp"

namespace nodesmith::solver {

// A standing node or a new one.
struct Host {
  Offer offer;  // Of a new node.
  Index site = kNone;
  SiteSet sites;  // Where a new node could stand as well, for the pods that it has so far.
  Load load;

  [[nodiscard]] bool is_new() const { return offer.exists(); }
};

// Some pods of one class are placed.
struct Step {
  Index pod_class = kNone;
  Index host = kNone;
  int pods = 0;
};

struct Verdict {
  int most = kUnlimited;          // The pods that may follow each other now, at this regret. 0: refused.
  Regret regret;                  // For each of them.
  int overshoot = 0;              // By how many pods the preferences that are not met are missed.
  const Rule* refusal = nullptr;  // The hard rule that refuses, if one does.
};

// Ranks plans by what users steer by, and then by cost. Less is better.
struct Score {
  std::vector<int> unplaced;  // By priority level.
  Regret regret;
  int outranked = 0;      // Pods on new nodes whose every pod a better-ranked offer could take.
  std::int64_t cost = 0;  // In billionths, so that the order of adding makes no difference.
  int new_nodes = 0;
  int pods_on_new_nodes = 0;

  auto operator<=>(const Score&) const = default;
};

[[nodiscard]] std::int64_t in_billionths(double cost);

// The gate: the state of a cluster while pods are placed one after the other, and the only judge of the rules
// between them. Searches propose; a plan is what passes through here (see replay.hpp).
class Cluster {
 public:
  // With the standing nodes as its first hosts.
  explicit Cluster(const Compiled& compiled);

  [[nodiscard]] const Compiled& compiled() const { return *compiled_; }
  [[nodiscard]] const std::vector<Host>& hosts() const { return hosts_; }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const Budget& budget() const { return budget_; }
  [[nodiscard]] int waiting(Index pod_class) const { return waiting_[pod_class]; }
  [[nodiscard]] std::int64_t placed() const { return placed_; }
  [[nodiscard]] std::span<const Amount> room(Index host) const;
  [[nodiscard]] int count(Index tally, Index domain) const {
    return counts_[compiled_->tallies[tally].offset + domain];
  }
  [[nodiscard]] double price() const;  // Of the new nodes.
  [[nodiscard]] Score score() const;

  // The rules on domains, and the regret that the site's labels and taints bring.
  [[nodiscard]] Verdict judge_site(Index pod_class, Index site, bool with_affinity = true) const;
  // Adds the rules on one node to a verdict. A new node has its site's daemons besides its load.
  void judge_node(Index pod_class, Index site, const Load& load, Verdict& verdict) const;
  // Only the hard rules that no later pod, and no other order, could satisfy once they are broken.
  [[nodiscard]] bool may_ever_take(Index pod_class, Index site, const Load& load) const;
  // Every rule, for the host as it is.
  [[nodiscard]] Verdict judge(Index pod_class, Index host) const;
  // For the class's domain rule at this position, which tests a skew.
  [[nodiscard]] int emptiest_domain(Index pod_class, std::size_t rule) const;

  void expect_steps(std::size_t steps) { steps_.reserve(steps); }
  // `sites` are where the node may yet move. Returns the host.
  Index launch(Offer offer, const SiteSet& sites);
  // Changes a new node to an offer within the narrower `sites`.
  void relaunch(Index host, Offer offer, const SiteSet& sites);
  // The caller has judged it.
  void place(Index pod_class, Index host, int pods, const Regret& regret);
  // Takes the last step back. The arguments are its host's earlier load, and its regret.
  void undo_place(const Load& before, const Regret& regret);
  // Counts pods in the site's domains and leaves their nodes to be chosen later. Adds no step.
  void reserve(Index pod_class, Index site, int pods);
  // Likewise for the daemon pods of so many new nodes.
  void reserve_daemons(Index site, int nodes) { count_in(compiled_->sites[site].daemon_counts, site, nodes); }

 private:
  [[nodiscard]] int limit_in(const Rule& rule, Index domain) const {
    return rule.limits == kNone ? rule.limit : compiled_->domain_limits[rule.limits][domain];
  }
  [[nodiscard]] bool is_first_of_its_group(const Rule& rule) const;
  [[nodiscard]] bool is_outranked(const Host& host, Index pod_class) const;
  void count_in(std::span<const Index> tallies, Index site, int pods);

  const Compiled* compiled_;
  std::vector<Host> hosts_;
  std::vector<Step> steps_;
  std::vector<int> counts_;
  std::vector<int> waiting_;
  std::vector<Index> hazards_;  // The hazardous sites that have a new node.
  HostCounts host_counts_;
  Budget budget_;
  Regret regret_;
  std::int64_t placed_ = 0;
};

}  // namespace nodesmith::solver
