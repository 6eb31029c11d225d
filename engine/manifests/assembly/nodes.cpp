#include "manifests/assembly/nodes.hpp"

#include <algorithm>
#include <cassert>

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

bool has_taint(std::span<const Taint> taints, const Taint& taint) {
  return std::ranges::any_of(
      taints, [&](const Taint& other) { return other.key == taint.key && other.effect == taint.effect; });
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

void remove_startup_taints(Node& node, const NodeObject* claim, const Inventory& inventory) {
  const PoolObject* pool = find_in(inventory.pools, node.pool);
  std::erase_if(node.taints, [&](const Taint& taint) {
    return is_ephemeral(taint) || (claim != nullptr && has_taint(claim->startup_taints, taint)) ||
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

Node join_node(const NodeObject* node, const NodeObject* node_claim, const Inventory& inventory) {
  assert(node != nullptr || node_claim != nullptr);
  Node joined = (node != nullptr ? node : node_claim)->node;
  if (node != nullptr && node_claim != nullptr) complete_from_node_claim(joined, node_claim->node);
  joined.pool = joined.labels.get(label::kNodePool);
  joined.initialized = node != nullptr && (joined.pool.empty() || is_true(joined, label::kInitialized));
  if (!joined.initialized) remove_startup_taints(joined, node_claim, inventory);
  std::erase_if(joined.taints, [](const Taint& taint) { return taint.key == kEmptyingTaint; });
  const Taint cordon{.key = "node.kubernetes.io/unschedulable"};
  if (node != nullptr && node->cordoned && !has_taint(joined.taints, cordon)) joined.taints.push_back(cordon);
  add_implied_labels(joined);
  if (const auto* limits = find_in(inventory.attach_limits, joined.name)) joined.attach_limits = *limits;
  return joined;
}

NodesByName assemble_nodes(const Inventory& inventory, Manifests& out, Notices& notices) {
  NodesByName index;
  for (const auto& [name, pair] : pair_up(inventory, notices)) {
    const auto [node, claim] = pair;
    const NodeIndex position = index[name] = out.problem.nodes.next_index();
    if (claim != nullptr && !claim->node_name.empty()) index.emplace(claim->node_name, position);
    const Node& joined = out.problem.nodes.emplace_back(join_node(node, claim, inventory));
    out.node_reports.push_back({claim != nullptr ? claim->image_id : "",
                                node != nullptr ? node->memory_capacity : 0,
                                (node != nullptr ? node : claim)->provider_id});
    SourceLocation location = out.node_locations.emplace_back((node != nullptr ? node : claim)->location);
    if (joined.allocatable.get(resource::kPods) == 0) {
      location.field = "status.allocatable";
      notices.warn("nodes without room", location, "has no `pods`, so the node takes none");
    }
  }
  return index;
}

}  // namespace nodesmith
