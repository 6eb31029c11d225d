#include "disruption/state.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/random.hpp"
#include "disruption/successors.hpp"
#include "model/applying.hpp"

namespace nodesmith::disruption {
namespace {

auto indexes_of(const auto& things) {
  using Key = decltype(things.next_index());
  std::vector<Key> indexes(things.size());
  std::iota(indexes.begin(), indexes.end(), Key(0));
  return indexes;
}

// Keeps those that `order` lists, in that order.
template <typename Thing>
void arrange(std::vector<Thing>& things, const auto& order) {
  std::vector<Thing> arranged;
  arranged.reserve(order.size());
  for (const Index at : order) arranged.push_back(std::move(things[at]));
  things = std::move(arranged);
}

template <typename Key>
std::vector<Key> positions_in(const std::vector<Key>& order, std::size_t count) {
  std::vector<Key> positions(count, kNone);
  for (Key at = 0; at < order.size(); ++at) positions[order[at]] = at;
  return positions;
}

}  // namespace

ShapeIndex add_daemon_shapes(Problem& problem) {
  const auto first = problem.shapes.next_index();
  for (const Daemon& daemon : problem.daemons) problem.shapes.push_back(daemon.shape);
  return first;
}

void add_started_node(Problem& problem, const NewNode& node, ShapeIndex first_daemon_shape) {
  const auto index = problem.nodes.next_index();
  const Node& added = problem.nodes.emplace_back(node_of(problem, node));
  for (Index at = 0; at < problem.daemons.size(); ++at) {
    if (problem.daemons[at].runs_on(added.labels, added.taints, added.name))
      problem.pods.push_back({.name = problem.daemons[at].name,
                              .shape = ShapeIndex(first_daemon_shape + at),
                              .node = index,
                              .daemon = true});
  }
}

ConsolidationState::ConsolidationState(const Problem& original, const Plan& plan)
    : original_(&original),
      problem_(original),
      node_origins_(indexes_of(original.nodes)),
      pod_origins_(indexes_of(original.pods)),
      pending_order_(plan.placement_order) {
  sort_shapes();
  successors_ = add_successor_shapes(problem_, /*keep_gpu_memory=*/false);
  first_daemon_shape_ = add_daemon_shapes(problem_);
  // A pod that has not started has nothing to lose if it is given another node.
  problem_.eviction_terms.resize(problem_.pods.size());
  for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod)
    problem_.eviction_terms[pod].safe_to_evict |= problem_.pods[pod].is_pending();
  apply({}, plan);
}

void ConsolidationState::sort_shapes() {
  std::vector<ShapeIndex> order = indexes_of(problem_.shapes);
  std::ranges::stable_sort(order, {}, [&](ShapeIndex at) {
    const PodShape& shape = problem_.shapes[at];
    return std::tie(shape.namespace_name, shape.labels, shape.requests);
  });
  const std::vector<ShapeIndex> positions = positions_in(order, order.size());
  const auto unsorted = std::exchange(problem_.shapes, {});
  for (const ShapeIndex at : order) problem_.shapes.share(unsorted.pointer_to(at));
  for (Pod& pod : problem_.pods) pod.shape = positions[pod.shape];
}

void ConsolidationState::apply(std::span<const NodeIndex> removed, const Plan& plan) {
  const std::vector<NodeIndex> nodes = destinations(problem_, plan);
  for (PodIndex pod = 0; pod < nodes.size(); ++pod) {
    if (nodes[pod] == kNone) continue;
    problem_.pods[pod].node = nodes[pod];
    problem_.pods[pod].shape = successors_[pod_origins_[pod]];
  }
  // The other types that would have done for a launched node may not hold the pods that it gets now.
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    if (node_origins_[use.node] < original_->nodes.size()) continue;
    NewNode& node = launched_[node_origins_[use.node] - original_->nodes.size()];
    node.instance_type_options = std::make_shared<std::vector<Index>>(1, node.launch->instance_type);
  }
  for (const NewNode& node : plan.new_nodes) {
    node_origins_.push_back(static_cast<NodeIndex>(original_->nodes.size() + launched_.size()));
    launched_.push_back(node);
    launched_.back().pods.clear();
    add_started_node(problem_, node, first_daemon_shape_);
  }
  pod_origins_.resize(problem_.pods.size(), kNone);
  problem_.eviction_terms.resize(problem_.pods.size());
  std::vector<bool> is_removed(problem_.nodes.size());
  for (const NodeIndex node : removed) {
    is_removed[node] = true;
    if (node_origins_[node] < original_->nodes.size()) removed_.push_back(node_origins_[node]);
  }
  sort_nodes_and_pods(is_removed);
}

void ConsolidationState::sort_nodes_and_pods(const std::vector<bool>& is_removed) {
  std::vector<PodIndex> pods = indexes_of(problem_.pods);
  std::erase_if(pods, [&](PodIndex pod) {
    return problem_.pods[pod].is_pending() || is_removed[problem_.pods[pod].node];
  });
  // A shape that only pending or daemon pods have may be missing once the state is written and read back.
  std::vector<std::uint64_t> hashes(problem_.shapes.size());
  for (const PodIndex pod : pods) hashes[problem_.pods[pod].shape] = problem_.pods[pod].daemon ? 0 : 1;
  Random random(0);
  for (std::uint64_t& hash : hashes) hash = hash != 0 ? random.next() : 0;
  std::vector<std::uint64_t> contents(problem_.nodes.size());
  for (const PodIndex pod : pods) contents[problem_.pods[pod].node] += hashes[problem_.pods[pod].shape];

  std::vector<NodeIndex> nodes = indexes_of(problem_.nodes);
  std::erase_if(nodes, [&](NodeIndex node) { return is_removed[node]; });
  std::ranges::stable_sort(nodes, {}, [&](NodeIndex at) {
    const Node& node = problem_.nodes[at];
    return std::tuple(contents[at], node.price, node.pool, node.labels.get(label::kZone));
  });
  const std::vector<NodeIndex> positions = positions_in(nodes, problem_.nodes.size());
  arrange(problem_.nodes, nodes);
  arrange(node_origins_, nodes);
  for (const PodIndex pod : pods) problem_.pods[pod].node = positions[problem_.pods[pod].node];

  std::ranges::stable_sort(
      pods, {}, [&](PodIndex pod) { return std::pair(problem_.pods[pod].shape, problem_.pods[pod].node); });
  arrange(problem_.pods, pods);
  arrange(problem_.eviction_terms, pods);
  arrange(pod_origins_, pods);
}

NetChange ConsolidationState::change() const {
  const auto known = original_->nodes.next_index();
  std::vector<NodeIndex> surviving;
  std::ranges::copy_if(node_origins_, std::back_inserter(surviving),
                       [known](NodeIndex origin) { return origin >= known; });
  std::ranges::sort(surviving);
  NetChange change{.removed = removed_,
                   .destination = std::vector<NodeIndex>(original_->pods.size(), kNone),
                   .pending_order = pending_order_};
  for (const NodeIndex origin : surviving) change.launched.push_back(launched_[origin - known]);
  for (PodIndex at = 0; at < problem_.pods.size(); ++at) {
    const PodIndex pod = pod_origins_[at];
    const NodeIndex node = node_origins_[problem_.pods[at].node];
    if (pod == kNone || node == original_->pods[pod].node) continue;
    change.destination[pod] =
        node < known ? node
                     : NodeIndex(known + (std::ranges::lower_bound(surviving, node) - surviving.begin()));
  }
  return change;
}

}  // namespace nodesmith::disruption
