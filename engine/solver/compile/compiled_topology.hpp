#pragma once

#include <cstdint>
#include <vector>

#include "solver/util/site_set.hpp"

// The rules between pods, in a compiled problem. A *domain* is the nodes that share a value of a topology
// key: a zone, say, or one node for the hostname. A counter counts one group of pods in each domain, and
// every spread, affinity, host port and the like is a Rule: one of three tests of a counter.
namespace nodesmith::solver {

// Counts one group of pods in each domain of a topology key.
struct TopologyCounter {
  static constexpr Index kPerNode = kNone;
  static constexpr Index kWholeCluster = kNone - 1;  // One domain.

  Index key = kPerNode;
  Index eligible = kNone;  // In `eligible_sets`: the sites that count. None: all.
  std::size_t offset = 0;  // Of its domains in `running_counts`. A per-node counter is counted in HostLoad.

  [[nodiscard]] bool is_per_node() const { return key == kPerNode; }
};

// What a rule was in the manifests.
enum class RuleSource : std::uint8_t {
  kSpread,
  kAffinity,
  kAntiAffinity,
  kRepelled,  // By another pod's anti-affinity.
  kHostPort,
  kRatio,
  kKeepApart,
  kSinglePodVolume,
  kSharedVolume,
  kSharedDevices,  // A ResourceClaim that several pods name.
  kGang,
};

// Whether it ties pods to the place of the first of them. For such a rule, the nodes without a zone are one
// place.
[[nodiscard]] constexpr bool keeps_together(RuleSource source) {
  return source == RuleSource::kSharedVolume || source == RuleSource::kSharedDevices ||
         source == RuleSource::kGang;
}

// A rule between pods, as one test of a counter at the moment when a pod is placed.
struct Rule {
  enum class Test : std::uint8_t {
    kAtMost,  // The domain's count, with the pod, is at most the limit. A node without the key passes.
    kSkew,    // The same count, less that of the emptiest domain, is at most the limit (maxSkew).
    kNear,    // The domain's count is positive, or the pod is the first of its own group.
  };

  Test test = Test::kAtMost;
  RuleSource source = RuleSource::kSpread;
  bool self = false;  // The pod counts in the counter.
  CounterIndex counter = kNone;
  int limit = 0;
  int min_domains = 1;
  Index limits = kNone;           // In `domain_limits`, in place of `limit`.
  CounterIndex anywhere = kNone;  // For kNear: the counter of the same pods over the whole cluster.
  Index eligible = kNone;         // For a hard hostname spread: its nodes, in `eligible_sets`.
  std::int64_t penalty = 0;       // What missing it adds to Penalty::preferences. 0: a hard rule.

  [[nodiscard]] bool is_hard() const { return penalty == 0; }
  [[nodiscard]] bool needs_neighbour() const { return test == Test::kNear && is_hard(); }
  // Whether placing more pods can never mend a breach, nor a change of order cause one.
  [[nodiscard]] bool is_order_free() const { return test == Test::kAtMost && source != RuleSource::kSpread; }
};

// A hostname spread whose minimum is the least count on its nodes, since no other can be launched.
struct HostSpread {
  CounterIndex counter = kNone;
  Index eligible = kNone;
};

// What a volume claim or a resource claim takes of a node, however many of the pods that share it are there.
struct SharedClaim {
  CounterIndex counter = kNone;
  Index resource = kNone;
  Amount amount = 1;
};

struct CompiledTopology {
  IndexedVector<CounterIndex, TopologyCounter> counters;
  std::vector<SiteSet> eligible_sets;           // The sites whose nodes count for some counter or spread.
  std::vector<int> running_counts;              // Of each counter in each domain, before the plan.
  std::vector<std::vector<int>> domain_limits;  // For each ratio, the most pods in each domain.
  std::vector<std::vector<std::vector<Index>>> spread_domains;  // See Compiled::sure_domains.
  std::vector<HostSpread> host_spreads;
  IndexedVector<CounterIndex, std::vector<Index>> host_spreads_of;  // Empty if there are none at all.
  std::vector<std::vector<SiteSet>> partitions;                     // See Compiled::cells_of.
  bool changed_by_launches = false;  // Some launch site has `affects_topology`.
};

}  // namespace nodesmith::solver
