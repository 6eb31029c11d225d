#pragma once

#include <map>
#include <string>
#include <vector>

#include "advice/candidate.hpp"
#include "disruption/consolidate.hpp"
#include "loader/load.hpp"

// Which rules may be worth money. Everything here is an estimate from the consolidated cluster, and takes a
// small part of the time of a consolidation. What a lever saves is then measured, by consolidating without
// it.
namespace nodesmith::advice {

// The consolidated cluster, as the screens look at it.
class ScreenedCluster {
 public:
  ScreenedCluster(const Problem& problem, const disruption::Consolidation& result, int threads);

  [[nodiscard]] const Problem& problem() const { return after_; }
  // Without those that go with their node.
  [[nodiscard]] const std::vector<PodIndex>& pods_on(NodeIndex node) const { return pods_on_[node]; }
  // Whether it has a price, and only a search has kept it.
  [[nodiscard]] bool can_change(NodeIndex node) const { return can_change_[node]; }
  [[nodiscard]] double price_of(NodeIndex node) const { return after_.nodes[node].price.value_or(0); }
  // The object whose manifest the pod comes from: its workload, or itself.
  [[nodiscard]] Workload subject_of(PodIndex pod) const;
  [[nodiscard]] std::vector<NodeIndex> nodes_of_pool(const std::string& name) const;

  // By shape: what a pod of these nodes costs at the least on new ones.
  [[nodiscard]] std::vector<double> worth_of_pods_on(const std::vector<NodeIndex>& nodes) const;
  // What the pods that can move within a pool would cost at the least, if the pool had this manifest, in
  // JSON.
  [[nodiscard]] double least_cost_in(Index pool, const std::string& manifest) const;

 private:
  [[nodiscard]] Problem with_only_pods_of(const std::vector<NodeIndex>& nodes) const;

  Problem after_;
  SolveOptions hard_rules_;
  std::vector<std::vector<PodIndex>> pods_on_;
  std::vector<bool> can_change_;
};

// The blockers of kept nodes. Those that share nodes are one candidate, if that is where most of their worth
// is.
[[nodiscard]] std::vector<LeverCandidate> screen_guards(const ScreenedCluster& cluster,
                                                        const disruption::Consolidation& result);

// Anti-affinities and spreads, by how idle their pods' nodes are.
[[nodiscard]] std::vector<LeverCandidate> screen_topology(const ScreenedCluster& cluster);

// What a workload's containers could request instead.
struct RequestTargets {
  SortedMap<Resources> containers;  // CPU and memory, by name.
  bool is_recommended = false;      // By a VerticalPodAutoscaler. Otherwise it is their use with a margin.
  bool is_autoscaled = false;       // Its replicas are, perhaps by the share of its requests that it uses.
};
// A request is far above its target from this many times it.
inline constexpr double kFarAbove = 1.5;
[[nodiscard]] std::map<Workload, RequestTargets> request_targets(const LoadedProblem& loaded,
                                                                 const ScreenedCluster& cluster);

// Each workload whose requests are far above their targets, and all of them together.
[[nodiscard]] std::vector<LeverCandidate> screen_requests(const ScreenedCluster& cluster,
                                                          const std::map<Workload, RequestTargets>& targets);

}  // namespace nodesmith::advice
