#include "simulation/node_selection.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "document/scalars.hpp"

namespace nodesmith::simulation {

NodeSelection::NodeSelection(const controller::ClusterView& view, std::vector<NodeIndex> eligible,
                             const disruption::Scope* scope)
    : view_(&view), scope_(scope) {
  const Problem& problem = view.snapshot.problem;
  std::ranges::sort(eligible);
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Node& node = problem.nodes[at];
    const Host& host = view.snapshot.hosts[at];
    const Time created = host.node_claim ? host.node_claim->meta.created : host.node->meta.created;
    std::string blocker;
    if (!std::ranges::binary_search(eligible, at)) {
      blocker = view.blockers.consolidation_blocker(at);
      if (blocker.empty())
        blocker = "it is not due: consolidateAfter has not passed, or pods are on their way";
    }
    nodes_.push_back({.name = node.name,
                      .labels = node.labels,
                      .price = node.price.value_or(0),
                      .age_seconds = in_seconds(view.options.now - created),
                      .pods = view.blockers.pods_of(at).size(),
                      .allocatable = Size::of(node.allocatable),
                      .blocker = std::move(blocker)});
  }
  for (const Pod& pod : problem.pods) {
    if (!pod.is_pending()) nodes_[pod.node].requested.add(Size::of(problem.shapes[pod.shape]));
  }
}

void NodeSelection::close() {
  simulation_.reset();
  view_ = nullptr;
}

const controller::ClusterView& NodeSelection::view() const {
  if (view_ == nullptr)
    throw IllegalDecision("the cluster has moved on; use it only in the call that it was given to");
  return *view_;
}

std::vector<NodeIndex> NodeSelection::eligible_nodes(std::span<const std::string> names) const {
  std::vector<NodeIndex> chosen;
  for (const std::string& name : names) {
    const auto node = std::ranges::find(nodes_, name, &NodeFacts::name);
    if (node == nodes_.end()) throw IllegalDecision("there is no node " + in_quotes(name));
    if (!node->blocker.empty()) throw IllegalDecision(concat("node ", name, " must stay: ", node->blocker));
    const NodeIndex at(node - nodes_.begin());
    if (std::ranges::count(chosen, at) == 0) chosen.push_back(at);
  }
  return chosen;
}

std::string NodeSelection::exceeded_limit(std::span<const NodeIndex> nodes, DisruptionReason reason) const {
  const disruption::Blockers& blockers = view().blockers;
  for (Index pool = 0; pool < scope_->most_nodes.size(); ++pool) {
    const auto count = [&](bool out_of_service) {
      return std::ranges::count_if(nodes, [&](NodeIndex node) {
        return blockers.pool_of(node) == pool && blockers.is_out_of_service(node) == out_of_service;
      });
    };
    if (count(false) > scope_->most_nodes[pool] ||
        count(true) > std::max(0, blockers.remaining_out_of_service(pool, reason))) {
      return concat("the disruption budgets of NodePool ", view().snapshot.problem.pools[pool].name,
                    " let one move take at most ", scope_->most_nodes[pool], " nodes");
    }
  }
  return "";
}

disruption::SimulatedMove NodeSelection::try_removing(std::span<const std::string> names) {
  const auto& [snapshot, blockers, options] = view();
  if (scope_ == nullptr) throw IllegalDecision("nodes are removed in consolidate(), and not in steer()");
  const std::vector<NodeIndex> nodes = eligible_nodes(names);
  if (nodes.empty()) throw IllegalDecision("a move removes at least one node");
  const bool are_empty = std::ranges::all_of(nodes, [&](NodeIndex node) {
    return view().blockers.consolidation_reason(node) == DisruptionReason::kEmpty;
  });
  const DisruptionReason reason = are_empty ? DisruptionReason::kEmpty : DisruptionReason::kUnderutilized;
  if (!simulation_)
    simulation_.emplace(snapshot.problem, blockers, options, scope_->receives, scope_->blocker,
                        scope_->joins_pools);
  disruption::SimulatedMove outcome = simulation_->settle(simulation_->run(nodes, reason));
  if (std::string limit = exceeded_limit(nodes, reason); !limit.empty())
    outcome.why_not = {.code = disruption::BlockerCode::kRefused, .details = {std::move(limit)}};
  return outcome;
}

}  // namespace nodesmith::simulation
