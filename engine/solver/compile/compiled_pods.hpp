#pragma once

#include <compare>
#include <vector>

#include "model/pod.hpp"
#include "model/special_types.hpp"
#include "solver/compile/compiled_topology.hpp"

// The pending pods of a compiled problem. Pods that no rule can tell apart are one *pod class*, and the
// search places so many of a class, never a named pod. Classes that differ only in size share a Profile, and
// profiles that ask the same of labels and taints share a NodeChoice.
namespace nodesmith::solver {

// What a placement gives up of what the user steers by. Less is better, and earlier fields come first.
struct Penalty {
  std::int64_t terms = 0;        // Required node terms passed over.
  std::int64_t preferences = 0;  // The penalties of the preferences that are not met.

  void add(const Penalty& other, std::int64_t times = 1) {
    terms += other.terms * times;
    preferences += other.preferences * times;
  }
  auto operator<=>(const Penalty&) const = default;
};

// What a pod asks of a node's labels and taints.
struct NodeChoice {
  SiteSet allowed;
  SiteSet spread_domains;            // The launch sites that are spread domains for it, if it fits there.
  std::vector<Index> named_keys;     // Keys of which it names the values. An open key has domains only then.
  std::vector<Penalty> penalties;    // By site; empty if there are none.
  std::vector<Index> topology_keys;  // Of its hard rules between pods, but the hostname.
  // By site, the specialties that it does not name; empty if they are the sites' own.
  std::vector<Specialties> specialties;

  [[nodiscard]] Penalty penalty_at(SiteIndex site) const {
    return penalties.empty() ? Penalty{} : penalties[site];
  }
};

// Everything about a pod but its size.
struct Profile {
  const PodShape* shape = nullptr;  // One that has this profile.
  Index node_choice = kNone;
  Index priority_level = 0;                 // 0 is the highest among pending pods.
  Index cells = kNone;                      // In CompiledTopology::partitions.
  std::vector<Rule> domain_rules;           // On counters by zone or another label.
  std::vector<Rule> node_rules;             // On per-node counters.
  std::vector<CounterIndex> domain_counts;  // The counters that it adds to.
  std::vector<CounterIndex> node_counts;
  std::vector<SharedClaim> shared_claims;
  Index demand = kNone;  // In CompiledDevices.

  void for_each_rule(const auto& visit) const {
    for (const Rule& rule : node_rules) visit(rule);
    for (const Rule& rule : domain_rules) visit(rule);
  }
  void for_each_count(const auto& visit) const {
    for (const CounterIndex counter : node_counts) visit(counter);
    for (const CounterIndex counter : domain_counts) visit(counter);
  }
};

struct PodClass {
  Index profile = kNone;
  Index first_pod = 0;  // In CompiledPods::by_class.
  int size = 0;
  SiteSet sites;   // Where it breaks no hard rule of its own when it is alone on some node.
  SiteSet waives;  // Where, under BestEffort, it cannot meet minValues even alone.
  // Special sites whose nodes it may fill, but where none is bought for it. Unset if there is no special
  // site.
  SiteSet unneeded;
  // For each of its node rules, one of CompiledTopology::host_spreads or none. Empty if there is none at all.
  std::vector<Index> host_spreads;
  Index domains = kNone;  // In CompiledTopology::spread_domains.
  double bulk = 0;        // Its requests as shares of the largest node, added up.
};

struct CompiledPods {
  std::vector<NodeChoice> node_choices;
  std::vector<Profile> profiles;
  IndexedVector<ClassIndex, PodClass> classes;
  std::vector<Amount> requests;    // For each class, of each resource.
  std::vector<PodIndex> by_class;  // The pods of each class, one class after the other.
  std::size_t priority_levels = 0;
  bool share_special_sites = false;  // Some class has an unneeded site among its sites.
};

}  // namespace nodesmith::solver
