#include "disruption/drain_order.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "disruption/blockers.hpp"
#include "disruption/successors.hpp"
#include "solver/placer.hpp"

namespace nodesmith::disruption {
namespace {

// How often a step is tried with other nodes before the search is given up.
constexpr int kMostTries = 16;

// Calls `place` on each pod, and again on those that it refused, until it takes no more. Returns those that
// are left.
std::vector<PodIndex> place_all(std::vector<PodIndex> pods, const auto& place) {
  for (std::size_t before = 0; before != pods.size();) {
    before = pods.size();
    std::vector<PodIndex> left;
    for (const PodIndex pod : pods) {
      if (!place(pod)) left.push_back(pod);
    }
    pods = std::move(left);
  }
  return pods;
}

class DrainOrderSearch {
 public:
  DrainOrderSearch(const Problem& original, const NetChange& change, const Options& options)
      : original_(original),
        change_(change),
        options_(options),
        blockers_(original, options),
        problem_(original),
        successors_(add_successor_shapes(problem_, /*keep_gpu_memory=*/options.safeguards.spares_work)),
        known_(original.nodes.next_index()),
        is_up_(known_ + change.launched.size()),
        to_remove_(change.removed) {
    std::fill_n(is_up_.begin(), known_, true);
    // The nodes of a gang go in one step, so they stand side by side, and first, while the pool is at its
    // largest.
    std::ranges::stable_sort(to_remove_, {}, [&](NodeIndex node) {
      return blockers_.gang_nodes(node).size() > 1 ? blockers_.gang_nodes(node).front() : NodeIndex(kNone);
    });
    // The places that the change leaves for each shape are in the ratio already.
    for (ShapeIndex at = 0; at < problem_.shapes.size(); ++at) {
      if (problem_.shapes[at].ratio) problem_.shapes.edit(at).ratio.reset();
    }
    for (NodePool& pool : problem_.pools) {
      if (pool.replicas) pool.replicas = 0;
    }
    const ShapeIndex first_daemon_shape = add_daemon_shapes(problem_);
    for (const NewNode& node : change.launched) add_started_node(problem_, node, first_daemon_shape);
    drain_order_.destination.assign(original.pods.size(), kNone);
    for (PodIndex pod = 0; pod < original.pods.size(); ++pod) {
      if (change.destination[pod] != kNone) ++places_[successors_[pod]][change.destination[pod]];
    }
    for (const NodeIndex node : to_remove_) {
      for (const PodIndex pod : blockers_.pods_of(node)) {
        problem_.pods[pod].node = kNone;
        problem_.pods[pod].shape = successors_[pod];
      }
    }
    for (NodeIndex node = 0; node < known_; ++node) count_node(node, 1);
  }

  std::optional<DrainOrder> run() && {
    while (!to_remove_.empty()) {
      if (!take_step()) return std::nullopt;
    }
    if (!place_pending() || !find_order()) return std::nullopt;
    return std::move(drain_order_);
  }

 private:
  struct NodeCounts {
    int nodes = 0;
    int going = 0;
    int not_ready = 0;  // And not going.
    int going_not_ready = 0;
  };

  void count_node(NodeIndex at, int times) {
    const Node& node = problem_.nodes[at];
    const Index pool = at < known_ ? blockers_.pool_of(at) : change_.launched[at - known_].launch->pool;
    if (pool == kNone || !node.initialized) return;
    NodeCounts& counts = counts_[pool];
    counts.nodes += times;
    counts.going += node.deleting ? times : 0;
    counts.going_not_ready += node.deleting && !node.ready ? times : 0;
    counts.not_ready += !node.deleting && !node.ready ? times : 0;
  }

  // To it, the pods that are yet to move are pending, but count where they are. It serves step after step.
  Placer& placer() {
    if (placer_) return *placer_;
    placer_.emplace(problem_, rules());
    for (const NodeIndex node : to_remove_) {
      for (const PodIndex pod : blockers_.pods_of(node)) placer_->occupy(pod, node);
    }
    return *placer_;
  }

  [[nodiscard]] SolveOptions rules() const { return {.threads = options_.solve.threads}; }

  // As many of the nodes that are left as the budgets allow.
  [[nodiscard]] std::vector<NodeIndex> next_batch(const std::set<NodeIndex>& put_off) const {
    std::vector<NodeCounts> counts = counts_;
    std::vector<std::array<std::optional<int>, 2>> allowed(counts.size());  // By pool, and for empty nodes.
    std::vector<int> strictest(counts.size(), kNoLimit);
    std::vector<NodeIndex> batch;
    for (const NodeIndex node : to_remove_) {
      const Index pool = blockers_.pool_of(node);
      auto& [nodes, going, not_ready, going_not_ready] = counts[pool];
      const DisruptionReason reason = blockers_.consolidation_reason(node);
      std::optional<int>& limit = allowed[pool][reason == DisruptionReason::kEmpty ? 1 : 0];
      if (!limit) limit = allowed_disruptions(problem_.pools[pool].disruption, reason, nodes, options_.now);
      int& most = strictest[pool];
      const bool is_out_of_service = blockers_.is_out_of_service(node);
      const int disrupted = is_out_of_service ? going_not_ready : going + not_ready;
      if (disrupted >= std::min(most, *limit) || put_off.contains(node)) continue;
      most = std::min(most, *limit);
      ++going;
      not_ready -= is_out_of_service ? 1 : 0;
      going_not_ready += is_out_of_service ? 1 : 0;
      batch.push_back(node);
    }
    const std::set<NodeIndex> taken(batch.begin(), batch.end());
    std::erase_if(batch, [&](NodeIndex node) {
      return !std::ranges::all_of(blockers_.gang_nodes(node),
                                  [&](NodeIndex other) { return taken.contains(other); });
    });
    return batch;
  }

  // Staying in its zone leaves a spread as it is, and a node that is up already needs no launch yet.
  [[nodiscard]] NodeIndex choose_place(const Placer& placer, PodIndex pod,
                                       const std::map<NodeIndex, int>& places,
                                       const std::vector<bool>& is_up) const {
    const PodShape& shape = problem_.shape_of(pod);
    const NodeIndex from = original_.pods[pod].node;
    const bool minds_zone = from != kNone && (options_.solve.keep_apart || !shape.spreads.empty() ||
                                              !shape.affinity.empty() || !shape.anti_affinity.empty());
    const std::string zone = minds_zone ? original_.nodes[from].labels.get(label::kZone) : "";
    NodeIndex best = kNone;
    int best_rank = -1;
    for (const auto& [node, count] : places) {
      const std::string* other = minds_zone ? problem_.nodes[node].labels.find(label::kZone) : nullptr;
      const int rank = (other == nullptr || *other == zone ? 2 : 0) + (is_up[node] ? 1 : 0);
      if (rank <= best_rank || placer.filter(pod, node).fit != Placer::Fit::kNow) continue;
      std::tie(best, best_rank) = std::pair(node, rank);
      if (rank == 3) break;
    }
    return best;
  }

  // Places all these pending pods, or else none. Returns those that found no place. Unless `as_planned`,
  // replicas may swap places.
  std::vector<PodIndex> settle(const std::vector<PodIndex>& pods, DrainStep& step, bool as_planned = false) {
    if (pods.empty()) return {};
    std::vector<bool> is_up = is_up_;
    std::vector<std::pair<PodIndex, NodeIndex>> placed;
    const std::vector<PodIndex> left = place_all(pods, [&](PodIndex pod) {
      std::map<NodeIndex, int>& of_shape = places_[problem_.pods[pod].shape];
      const auto own = of_shape.find(change_.destination[pod]);
      const NodeIndex node = as_planned && own != of_shape.end()
                                 ? choose_place(placer(), pod, {*own}, is_up)
                                 : choose_place(placer(), pod, of_shape, is_up);
      if (node == kNone) return false;
      placer().place(pod, node);
      if (--of_shape[node] == 0) of_shape.erase(node);
      is_up[node] = true;
      placed.emplace_back(pod, node);
      return true;
    });
    for (const auto& [pod, node] : placed) {
      if (!left.empty()) {
        placer().remove(pod, node);
        ++places_[problem_.pods[pod].shape][node];
        continue;
      }
      drain_order_.destination[pod] = problem_.pods[pod].node = node;
      drain_order_.order.push_back(pod);
      bring_up(node, step);
    }
    return left;
  }

  void bring_up(NodeIndex node, DrainStep& step) {
    if (is_up_[node]) return;
    step.launch.push_back(node - known_);
    is_up_[node] = true;
    count_node(node, 1);
  }

  bool take_step() {
    std::set<NodeIndex> put_off;
    for (int tries = 0; tries < kMostTries; ++tries) {
      DrainStep step{.remove = next_batch(put_off)};
      if (step.remove.empty()) return false;
      std::vector<PodIndex> pods;
      for (const NodeIndex node : step.remove)
        pods.insert(pods.end(), blockers_.pods_of(node).begin(), blockers_.pods_of(node).end());
      for (const PodIndex pod : pods) placer().remove(pod, original_.pods[pod].node);
      const std::vector<PodIndex> left = settle(pods, step);
      if (left.empty()) {
        finish(std::move(step));
        return true;
      }
      for (const PodIndex pod : pods) placer().occupy(pod, original_.pods[pod].node);
      for (const PodIndex pod : left) put_off.insert(original_.pods[pod].node);
    }
    return false;
  }

  void finish(DrainStep step) {
    for (const NodeIndex node : step.remove) {
      is_up_[node] = false;
      count_node(node, -1);
      if (placer_ && !placer_->remove_node(node)) placer_.reset();
      problem_.nodes[node].labels = {};  // It is in no domain any more.
    }
    std::erase_if(to_remove_, [&](NodeIndex node) { return !is_up_[node]; });
    drain_order_.steps.push_back(std::move(step));
  }

  // They have no place to lose, so they come last.
  bool place_pending() {
    std::vector<PodIndex> pods;
    for (PodIndex pod = 0; pod < original_.pods.size(); ++pod) {
      if (original_.pods[pod].is_pending() && change_.destination[pod] != kNone) pods.push_back(pod);
    }
    DrainStep step;
    // Under several spreads, a greedy choice of places can come to a dead end.
    if (!settle(pods, step).empty() && !settle(change_.pending_order, step, /*as_planned=*/true).empty())
      return false;
    for (NodeIndex node = known_; node < is_up_.size(); ++node) bring_up(node, step);
    if (!step.launch.empty()) drain_order_.steps.push_back(std::move(step));
    return true;
  }

  bool find_order() {
    if (drain_order_.order.empty()) return true;
    placer_.reset();
    for (const PodIndex pod : drain_order_.order) problem_.pods[pod].node = kNone;
    const auto place = [&](PodIndex pod) {
      if (placer().filter(pod, drain_order_.destination[pod]).fit != Placer::Fit::kNow) return false;
      placer().place(pod, drain_order_.destination[pod]);
      drain_order_.order.push_back(pod);
      return true;
    };
    return place_all(std::exchange(drain_order_.order, {}), place).empty();
  }

  const Problem& original_;
  const NetChange& change_;
  const Options& options_;
  Blockers blockers_;
  Problem problem_;                     // As the steps so far leave it, but with every new node.
  std::vector<ShapeIndex> successors_;  // By pod of the original.
  NodeIndex known_;
  std::vector<bool> is_up_;  // By node.
  std::vector<NodeIndex> to_remove_;
  std::vector<NodeCounts> counts_{original_.pools.size()};  // Of the nodes that are up, by pool.
  // By shape and by node: those that no pod has taken yet.
  std::vector<std::map<NodeIndex, int>> places_{problem_.shapes.size()};
  std::optional<Placer> placer_;
  DrainOrder drain_order_;
};

}  // namespace

std::optional<DrainOrder> find_drain_order(const Problem& problem, const NetChange& change,
                                           const Options& options) {
  return DrainOrderSearch(problem, change, options).run();
}

}  // namespace nodesmith::disruption
