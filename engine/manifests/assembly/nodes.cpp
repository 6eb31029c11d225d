#include "manifests/assembly/nodes.hpp"

#include <algorithm>
#include <utility>

namespace nodesmith {
namespace {

struct NodeAndClaim {
  const NodeObject* node = nullptr;
  const NodeObject* claim = nullptr;
};

ByName<NodeAndClaim> pair_up(const Inventory& inventory, Notices& notices) {
  ByName<NodeAndClaim> pairs;
  ByName<std::string> names_by_id;
  for (const auto& [name, node] : inventory.nodes) {
    pairs[name].node = &node;
    if (!node.provider_id.empty()) names_by_id[node.provider_id] = name;
  }
  for (const auto& [name, claim] : inventory.node_claims) {
    const std::string* by_id = find_in(names_by_id, claim.provider_id);
    if (by_id != nullptr || inventory.nodes.contains(claim.node_name)) {
      pairs[by_id != nullptr ? *by_id : claim.node_name].claim = &claim;
    } else if (!claim.node.allocatable.empty() || inventory.nodes.contains(name)) {
      pairs[name].claim = &claim;
    } else {
      notices.warn("NodeClaims that are not launched", claim.location,
                   "is not launched yet, so the plan does not count on it");
    }
  }
  return pairs;
}

bool is_true(const Node& node, std::string_view key) { return node.labels.get(key) == "true"; }

bool same_taint(const Taint& a, const Taint& b) { return a.key == b.key && a.effect == b.effect; }

bool has_taint(std::span<const Taint> taints, const Taint& taint) {
  return std::ranges::any_of(taints, [&](const Taint& other) { return same_taint(other, taint); });
}

void fill_gaps(Resources& reported, const Resources& expected) {
  for (const auto& [name, amount] : expected) {
    if (reported.get(name) == 0) reported[name] = amount;
  }
}

// What a Node that is still starting does not say yet, its NodeClaim does.
void complete_from_node_claim(Node& node, const Node& claim) {
  node.deleting |= claim.deleting;
  if (claim.labels.contains(label::kNodePool) && !node.labels.contains(label::kNodePool)) {
    node.labels[label::kNodePool] = claim.labels.get(label::kNodePool);
  }
  if (is_true(node, label::kInitialized)) return;
  fill_gaps(node.capacity, claim.capacity);
  fill_gaps(node.allocatable, claim.allocatable);
  if (is_true(node, label::kRegistered)) return;
  for (const auto& [key, value] : claim.labels) node.labels[key] = value;
  for (const Taint& taint : claim.taints) {
    if (!has_taint(node.taints, taint)) node.taints.push_back(taint);
  }
}

void remove_startup_taints(Node& node, const NodeAndClaim& pair, const Inventory& inventory) {
  const PoolObject* pool = find_in(inventory.pools, node.pool);
  std::erase_if(node.taints, [&](const Taint& taint) {
    return is_ephemeral(taint) || (pair.claim != nullptr && has_taint(pair.claim->startup_taints, taint)) ||
           (pool != nullptr && has_taint(pool->pool.startup_taints, taint));
  });
}

void add_implied_labels(Node& node) {
  const Labels written = node.labels;
  for (const auto& [key, value] : written) {
    if (!node.labels.contains(stable_key(key))) node.labels[stable_key(key)] = value;
  }
  if (!node.labels.contains(label::kHostname)) node.labels[label::kHostname] = node.name;
}

Node join(const NodeAndClaim& pair, const Inventory& inventory) {
  Node node = (pair.node != nullptr ? pair.node : pair.claim)->node;
  if (pair.node != nullptr && pair.claim != nullptr) complete_from_node_claim(node, pair.claim->node);
  node.pool = node.labels.get(label::kNodePool);
  node.initialized = pair.node != nullptr && (node.pool.empty() || is_true(node, label::kInitialized));
  if (!node.initialized) remove_startup_taints(node, pair, inventory);
  const Taint cordon{.key = "node.kubernetes.io/unschedulable"};
  if (pair.node != nullptr && pair.node->cordoned && !has_taint(node.taints, cordon))
    node.taints.push_back(cordon);
  add_implied_labels(node);
  if (const auto* limits = find_in(inventory.attach_limits, node.name)) node.attach_limits = *limits;
  return node;
}

}  // namespace

bool is_ephemeral(const Taint& taint) {
  if (taint.key == "node.kubernetes.io/not-ready") return taint.is_hard();
  if (taint.key == "karpenter.sh/unregistered") return taint.effect == TaintEffect::kNoExecute;
  if (taint.key == "node.kubernetes.io/unreachable" ||
      taint.key == "node.cloudprovider.kubernetes.io/uninitialized") {
    return taint.effect == TaintEffect::kNoSchedule;
  }
  return taint.key.starts_with("readiness.k8s.io/");
}

Node join_node(const NodeObject* node, const NodeObject* claim, const Inventory& inventory) {
  return join({node, claim}, inventory);
}

NodesByName assemble_nodes(const Inventory& inventory, Manifests& out, Notices& notices) {
  NodesByName index;
  for (const auto& [name, pair] : pair_up(inventory, notices)) {
    const auto position = out.problem.nodes.next_index();
    index[name] = position;
    if (pair.claim != nullptr && !pair.claim->node_name.empty())
      index.emplace(pair.claim->node_name, position);
    const Node& node = out.problem.nodes.emplace_back(join(pair, inventory));
    out.node_reports.push_back({pair.claim != nullptr ? pair.claim->image_id : "",
                                pair.node != nullptr ? pair.node->memory_capacity : 0});
    SourceLocation location =
        out.node_locations.emplace_back((pair.node != nullptr ? pair.node : pair.claim)->location);
    if (node.allocatable.get(resource::kPods) == 0) {
      location.field = "status.allocatable";
      notices.warn("nodes without room", location, "has no `pods`, so the node takes none");
    }
  }
  return index;
}

}  // namespace nodesmith
