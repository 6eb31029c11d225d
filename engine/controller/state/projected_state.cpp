#include "controller/state/projected_state.hpp"

#include <algorithm>
#include <utility>

#include "cluster/launching.hpp"
#include "controller/state/filling.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"
#include "disruption/gpus.hpp"
#include "disruption/successors.hpp"
#include "model/instance_types.hpp"
#include "model/served_resources.hpp"

namespace nodesmith::controller {

NodeClaimPtr ProjectedState::as_launched(const NodeClaimPtr& claim) {
  if (!claim->status.provider_id.empty()) return claim;
  const auto catalog = catalogs_.catalog_of(*claim);
  if (!catalog) return claim;
  const std::vector<LaunchChoice> choices = launch_choices(*claim, *catalog);
  // A reservation's last place may be this claim's own, and so no longer on offer.
  const InstanceType* type = choices.empty()
                                 ? find_type(*catalog, claim->meta.annotations.get(annotation::kPlannedType))
                                 : choices.front().type;
  if (type == nullptr || type->offerings.empty()) return claim;
  Machine machine = machine_of(
      *claim, *catalog, choices.empty() ? LaunchChoice{type, type->offerings.data()} : choices.front());
  auto expected = std::make_shared<NodeClaimRecord>(*claim);
  for (const auto& [key, value] : claim->meta.labels) machine.labels[key] = value;
  expected->meta.labels = std::move(machine.labels);
  expected->status.capacity = std::move(machine.capacity);
  expected->status.allocatable = std::move(machine.allocatable);
  return expected;
}

const ProjectedState::TypeAndPrice& ProjectedState::priced_type_of(const Node& node,
                                                                   const NodeClaimRecord& claim) {
  auto catalog = catalogs_.catalog_of(claim);
  const std::string name = node.labels.get(label::kInstanceType);
  TypeAndPrice& priced = priced_types_[claim.meta.name];
  const bool has_type = priced.catalog == catalog && priced.type != nullptr && priced.type->name == name;
  if (has_type && node.initialized && priced.version == claim.meta.version) return priced;
  if (!has_type) priced.type = catalog ? find_type(*catalog, name) : nullptr;
  priced = {std::move(catalog), node.initialized ? claim.meta.version : 0, priced.type};
  if (priced.type != nullptr) priced.price = node_price(node.labels, *priced.type);
  return priced;
}

void ProjectedState::complete(Node& node, const NodeClaimRecord& claim) {
  const TypeAndPrice& priced = priced_type_of(node, claim);
  const InstanceType* type = priced.type;
  if (type == nullptr) return;
  node.price = priced.price;
  // Karpenter's KWOK nodes give their pods' requests as their capacity.
  if (node.capacity.get(resource::kPods) < node.allocatable.get(resource::kPods))
    node.capacity = type->capacity;
  if (node.initialized) return;
  expect_devices(node, type->devices);
  if (node.attach_limits.empty()) node.attach_limits = type->attach_limits;
  for (const auto& [name, amount] : type->allocatable) {
    if (node.allocatable.get(name) == 0) node.allocatable[name] = amount;
  }
}

void ProjectedState::place_promised_pods(Snapshot& snapshot) {
  Problem& problem = snapshot.problem;
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    if (!problem.pods[pod].is_pending()) continue;
    std::string host;
    if (const auto* binding = find_in(nominations_.bindings(), snapshot.pods[pod]->meta.uid)) {
      host = binding->host;
    } else if (const std::string name = assumed_.node_of(*snapshot.pods[pod]); !name.empty()) {
      host = host_of(context_.cache, context_.cache.nodes.find(name)).id();
      problem.eviction_terms[pod].nominated = true;
    }
    if (const NodeIndex* node = host.empty() ? nullptr : find_in(snapshot.node_by_id, host))
      problem.pods[pod].node = *node;
  }
}

Snapshot ProjectedState::snapshot(const HostTest& is_offered, std::span<const PodPtr> leaving) {
  std::vector<NodeClaimPtr> claims = launcher_.node_claims();
  if (priced_types_.size() > claims.size())
    std::erase_if(priced_types_,
                  [&](const auto& entry) { return !context_.cache.node_claims.find(entry.first); });
  for (NodeClaimPtr& claim : claims) claim = as_launched(claim);
  Snapshot snapshot = take_snapshot(context_.cache, context_.shapes, claims, is_offered, leaving);
  Problem& problem = snapshot.problem;
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Host& host = snapshot.hosts[at];
    Node& node = problem.nodes[at];
    // Its claim stands for it, or else it is about to be terminated.
    if (!host.node_claim && host.has_taint(taint_key::kUnregistered)) node.allocatable[resource::kPods] = 0;
    if (!host.node_claim) continue;
    if (!snapshot.is_outline[at]) complete(node, *host.node_claim);
    // Not even for a pod that tolerates its taints.
    const bool has_died = node.initialized && !node.ready && context_.settings.safeguards.contains_failures;
    if (has_died || has_failed_to_start(host, context_.now())) node.allocatable[resource::kPods] = 0;
    node.deleting = node.deleting || context_.is_deleted(*host.node_claim) ||
                    nominations_.vacating.contains(host.node_claim->meta.name);
  }
  place_promised_pods(snapshot);
  for (const auto& [name, entry] : catalogs_.pools()) {
    NodePool& pool = problem.pools.emplace_back(entry.pool);
    if (!entry.launches || pool.replicas) pool.catalog = empty_catalog();
  }
  add_served_resources(problem);
  return snapshot;
}

void ProjectedState::settle(Snapshot& snapshot, bool as_nominated,
                            const std::set<std::string>* only_leavers) {
  Problem& problem = snapshot.problem;
  std::vector<PodIndex> pending;
  std::vector<PodIndex>
      untried;  // kube-scheduler may yet place these, so they are the last to get a nomination.
  std::vector<bool> needs_node(problem.pods.size());
  const auto leaves_a_gpu = [&](const Pod& pod) {
    return !pod.is_pending() && problem.nodes[pod.node].deleting && uses_gpu(problem.shapes[pod.shape]);
  };
  const std::vector<ShapeIndex> successor_shapes =
      context_.settings.safeguards.spares_work && std::ranges::any_of(problem.pods, leaves_a_gpu)
          ? disruption::add_successor_shapes(problem, /*keep_gpu_memory=*/true)
          : std::vector<ShapeIndex>();
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    Pod& pod = problem.pods[at];
    const bool leaves = !pod.is_pending() && problem.nodes[pod.node].deleting &&
                        (only_leavers == nullptr || only_leavers->contains(snapshot.pods[at]->meta.uid)) &&
                        is_movable(*snapshot.pods[at], context_);
    if (!leaves && !pod.is_pending()) continue;
    if (!successor_shapes.empty()) pod.shape = successor_shapes[at];
    pod.node = kNone;
    pod.terminating = false;
    needs_node[at] = leaves || is_provisionable(*snapshot.pods[at]);
    (needs_node[at] ? pending : untried).push_back(at);
  }
  pending.insert(pending.end(), untried.begin(), untried.end());
  PodQueues queues(snapshot, pending);
  for (const UnfilledNomination& entry :
       as_nominated ? nominations_.unfilled_in(snapshot) : std::vector<UnfilledNomination>()) {
    for (int left = entry.free; left > 0 && queues.next(*entry.nomination) != kNone; --left) {
      problem.pods[queues.next(*entry.nomination)].node = entry.node;
      queues.pop(*entry.nomination);
    }
  }
  snapshot.keep_pods([&](PodIndex pod) { return !problem.pods[pod].is_pending() || needs_node[pod]; });
}

void ProjectedState::nominate(const Snapshot& snapshot, const std::vector<PodIndex>& pods,
                              const std::vector<NodeIndex>& node_of_pod, const std::vector<Host>& hosts) {
  std::vector<std::pair<std::string, PodPtr>> batch;
  for (const PodIndex pod : pods) {
    const Host& host = hosts[node_of_pod[pod]];
    if (!snapshot.pods[pod] || (!host.node_claim && !host.node)) continue;
    batch.emplace_back(host.id(), snapshot.pods[pod]);
    context_.events.nominate(snapshot.pods[pod]->meta, host);
  }
  nominations_.nominate(batch);
}

}  // namespace nodesmith::controller
