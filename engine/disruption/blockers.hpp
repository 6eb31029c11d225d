#pragma once

#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "disruption/blocker.hpp"
#include "disruption/move.hpp"
#include "model/problem.hpp"

// Why a node may not be disrupted: its own state, its pool's policy and budgets, and its pods' annotations,
// owners and PodDisruptionBudgets.
namespace nodesmith::disruption {

inline constexpr int kNoLimit = std::numeric_limits<int>::max();

// How many of a pool's `nodes` its budgets allow to be disrupted at once.
[[nodiscard]] int allowed_disruptions(const DisruptionPolicy& policy, DisruptionReason reason, int nodes,
                                      Time now);

// Gives each PodDisruptionBudget that has no status the one that follows from the problem's pods.
void complete_pdbs(Problem& problem);

// What keeps the nodes of a problem in place at one time. The problem must outlive it.
class Blockers {
 public:
  Blockers(const Problem& problem, const Options& options);
  Blockers(const Problem& problem, Time now) : Blockers(problem, Options{.now = now}) {}

  [[nodiscard]] Index pool_of(NodeIndex node) const { return pool_of_[node]; }  // kNone if it has none here.
  // Those that need another node if this one goes.
  [[nodiscard]] const std::vector<PodIndex>& pods_of(NodeIndex node) const { return pods_of_[node]; }
  // How much its loss disturbs: 1 for the node, and more for each pod that counts.
  [[nodiscard]] double disturbance_of(NodeIndex node) const { return disturbance_[node]; }
  [[nodiscard]] DisruptionReason consolidation_reason(NodeIndex node) const {
    return disturbance_[node] > 1 ? DisruptionReason::kUnderutilized : DisruptionReason::kEmpty;
  }
  // In Problem::pdbs.
  [[nodiscard]] const std::vector<Index>& budgets_of(PodIndex pod) const {
    return budgets_of_shape_[problem_.pods[pod].shape];
  }

  // The nodes that can go only together with this one, itself among them, since gangs tie them. Empty if it
  // has no pod of a gang.
  [[nodiscard]] std::span<const NodeIndex> gang_nodes(NodeIndex node) const;
  // Why the node's gangs cannot move if just the `removed` nodes go, which are sorted.
  [[nodiscard]] Blocker gang_blocker(NodeIndex node, std::span<const NodeIndex> removed,
                                     DisruptionReason reason) const;

  // By node: all that keeps it from consolidation, the main one first. One object blocks a node only once.
  [[nodiscard]] std::vector<std::vector<Blocker>> of_all_nodes() const;
  // The main one alone, or an empty one.
  [[nodiscard]] Blocker main_blocker(NodeIndex node) const;

  // Each words the one thing that stands in the way, or gives nothing. The last includes the others.
  [[nodiscard]] std::string pod_blocker(PodIndex pod) const { return describe(of_eviction(pod)); }
  // Only of moves that save money: the pod's work would be lost, or the pod itself.
  [[nodiscard]] std::string loss_blocker(PodIndex pod) const { return describe(of_loss(pod)); }
  // `past_pods` overrides annotations and PodDisruptionBudgets, but not a pod that could not be placed again.
  [[nodiscard]] std::string node_blocker(NodeIndex node, bool past_pods = false) const {
    return describe(of_node(node, past_pods));
  }
  [[nodiscard]] std::string budget_blocker(Index pool, DisruptionReason reason) const {
    return describe(of_pool_budget(pool, reason));
  }
  [[nodiscard]] std::string node_budget_blocker(NodeIndex node, DisruptionReason reason) const {
    return describe(of_node_budget(node, reason));
  }
  [[nodiscard]] std::string consolidation_blocker(NodeIndex node) const {
    return describe(main_blocker(node));
  }
  // Whether its pool would let it go if it had no pods.
  [[nodiscard]] bool can_go_once_empty(NodeIndex node) const;

  [[nodiscard]] int allowed(Index pool, DisruptionReason reason) const;
  // Less the nodes that are not Ready, or are going already.
  [[nodiscard]] int remaining(Index pool, DisruptionReason reason) const;
  // The removal of a node that is not Ready takes nothing more out of service. So of such nodes, as many may
  // go as the budget allows, less only those of them that are going already: a drain may be waiting for their
  // pods.
  [[nodiscard]] bool is_out_of_service(NodeIndex node) const {
    return !problem_.nodes[node].ready && options_.safeguards.contains_failures;
  }
  [[nodiscard]] int remaining_out_of_service(Index pool, DisruptionReason reason) const;

 private:
  struct PoolNodes {
    int nodes = 0;
    std::vector<NodeIndex> disrupted;
    int deleting = 0;  // Of those that are not Ready.
  };
  // The first pod of each sort on a node.
  struct BlockingPods {
    PodIndex any = kNone;
    PodIndex immovable = kNone;
    PodIndex loss = kNone;
  };

  void find_shared_claims();
  void find_gang_nodes();
  void count_pod(PodIndex pod);
  [[nodiscard]] bool goes_with_node(PodIndex pod) const;
  [[nodiscard]] bool is_ownerless(PodIndex pod) const;
  [[nodiscard]] Blocker pod_is(BlockerCode code, PodIndex pod) const;
  [[nodiscard]] Blocker of_placement(PodIndex pod) const;
  [[nodiscard]] Blocker of_annotation(PodIndex pod) const;
  [[nodiscard]] Blocker of_pdbs(PodIndex pod) const;
  [[nodiscard]] Blocker of_eviction(PodIndex pod) const;  // The first of those three.
  [[nodiscard]] Blocker of_loss(PodIndex pod) const;
  [[nodiscard]] std::vector<Blocker> of_node_itself(NodeIndex node) const;
  [[nodiscard]] Blocker of_node(NodeIndex node, bool past_pods) const;
  [[nodiscard]] std::vector<Blocker> of_policy(NodeIndex node) const;
  [[nodiscard]] Blocker of_pool_budget(Index pool, DisruptionReason reason) const;
  [[nodiscard]] Blocker of_node_budget(NodeIndex node, DisruptionReason reason) const;

  const Problem& problem_;
  Options options_;
  std::vector<Index> pool_of_;
  std::vector<std::vector<PodIndex>> pods_of_;
  std::vector<BlockingPods> blocking_pods_;  // By node.
  std::vector<double> disturbance_;
  std::vector<std::vector<Index>> budgets_of_shape_;
  std::vector<PoolNodes> pool_nodes_;              // By pool.
  std::map<PodIndex, std::string> shared_claims_;  // Of the pods that have one in common with another.
  std::vector<std::vector<NodeIndex>> gang_nodes_;
  std::map<NodeIndex, Index> gang_nodes_of_;
};

}  // namespace nodesmith::disruption
