#include "disruption/parts.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "base/disjoint_sets.hpp"

namespace nodesmith::disruption {
namespace {

bool pays(const MovePart& part, const Options& options) {
  return (part.launched.empty() || saves_enough(part.saving(), part.removed_price, options)) &&
         part.saving() >= part.disruption_cost;
}

DisjointSets pools_joined_by_pods(const Problem& problem, const Blockers& blockers, const Plan& plan) {
  DisjointSets pools(problem.pools.size());
  const auto join = [&](Index pool, const std::vector<PodIndex>& pods) {
    for (const PodIndex pod : pods) pools.join(pool, blockers.pool_of(problem.pods[pod].node));
  };
  for (const NewNode& node : plan.new_nodes) join(node.launch->pool, node.pods);
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    if (blockers.pool_of(use.node) != kNone) join(blockers.pool_of(use.node), use.pods);
  }
  return pools;
}

}  // namespace

void MovePart::add(const MovePart& other) {
  removed.insert(removed.end(), other.removed.begin(), other.removed.end());
  launched.insert(launched.end(), other.launched.begin(), other.launched.end());
  removed_price += other.removed_price;
  launched_price += other.launched_price;
  disruption_cost += other.disruption_cost;
}

bool saves_enough(double saving, double removed_price, const Options& options) {
  constexpr double kRounding = 1e-9;
  const double percent = removed_price > 0 ? 100 * saving / removed_price : 0;
  return percent > kRounding && percent + kRounding >= options.min_saving_percent;
}

std::vector<MovePart> parts_of(const Problem& problem, const Move& move, const Options& options) {
  const std::vector<NewNode>& new_nodes = move.plan.new_nodes;
  DisjointSets nodes(problem.nodes.size());
  const auto first_source = [&](const NewNode& node) {
    return node.pods.empty() ? move.removed.front() : problem.pods[node.pods.front()].node;
  };
  for (const NewNode& node : new_nodes) {
    for (const PodIndex pod : node.pods) nodes.join(first_source(node), problem.pods[pod].node);
  }
  std::map<Index, MovePart> by_root;
  for (const NodeIndex node : move.removed) {
    MovePart& part = by_root[nodes.root(node)];
    part.removed.push_back(node);
    part.removed_price += problem.nodes[node].price.value_or(0) + options.solve.node_cost;
    part.disruption_cost += options.disruption_cost_of(node);
  }
  for (Index at = 0; at < new_nodes.size(); ++at) {
    MovePart& part = by_root[nodes.root(first_source(new_nodes[at]))];
    part.launched.push_back(at);
    part.launched_price += new_nodes[at].launch->price + options.solve.node_cost;
  }
  std::vector<MovePart> parts;
  parts.reserve(by_root.size());
  for (auto& [root, part] : by_root) parts.push_back(std::move(part));
  return parts;
}

MovePart worthwhile_parts(const Problem& problem, const Blockers& blockers, const Move& move,
                          const std::vector<MovePart>& parts, const Options& options, bool joins_pools) {
  struct JoinedPools {
    MovePart all;
    MovePart paying;
  };
  DisjointSets pools = pools_joined_by_pods(problem, blockers, move.plan);
  std::map<Index, JoinedPools> groups;
  for (const MovePart& part : parts) {
    JoinedPools& group = groups[pools.root(blockers.pool_of(part.removed.front()))];
    group.all.add(part);
    if (pays(part, options)) group.paying.add(part);
  }
  MovePart left;
  for (auto& [pool, group] : groups) {
    if (!pays(group.all, options)) continue;
    if (joins_pools) {
      left.add(group.paying);
    } else if (left.removed.empty() || group.paying.saving() > left.saving()) {
      left = std::move(group.paying);
    }
  }
  return left;
}

std::vector<NodeIndex> twins_in(const Problem& problem, const Blockers& blockers,
                                std::vector<NodeIndex> removed, const std::vector<NewNode>& new_nodes) {
  std::map<std::pair<Index, std::string>, int> launched;  // By pool and type.
  for (const NewNode& node : new_nodes)
    ++launched[{node.launch->pool, node.launch->labels.get(label::kInstanceType)}];
  std::ranges::stable_sort(removed, std::greater(),
                           [&](NodeIndex node) { return blockers.disturbance_of(node); });
  std::vector<NodeIndex> twins;
  for (const NodeIndex node : removed) {
    if (launched[{blockers.pool_of(node), problem.nodes[node].labels.get(label::kInstanceType)}]-- > 0)
      twins.push_back(node);
  }
  return twins;
}

}  // namespace nodesmith::disruption
