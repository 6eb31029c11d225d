#include "controller/state/projected_state.hpp"

#include <algorithm>
#include <utility>

#include "cluster/launching.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"
#include "disruption/gpus.hpp"
#include "disruption/successors.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::controller {

ClaimPtr Outlook::as_launched(const ClaimPtr& claim) {
  if (!claim->status.provider_id.empty()) return claim;
  const auto catalog = supply_.catalog_of(*claim);
  if (!catalog) return claim;
  const std::vector<LaunchChoice> choices = launch_choices(*claim, *catalog);
  // A reservation's last place may be this claim's own, and so no longer on offer.
  const InstanceType* type = choices.empty()
                                 ? find_type(*catalog, claim->meta.annotations.get(annotation::kPlannedType))
                                 : choices.front().type;
  if (type == nullptr || type->offerings.empty()) return claim;
  Machine machine = machine_of(
      *claim, *catalog, choices.empty() ? LaunchChoice{type, type->offerings.data()} : choices.front());
  auto expected = std::make_shared<ClaimRecord>(*claim);
  for (const auto& [key, value] : claim->meta.labels) machine.labels[key] = value;
  expected->meta.labels = std::move(machine.labels);
  expected->status.capacity = std::move(machine.capacity);
  expected->status.allocatable = std::move(machine.allocatable);
  return expected;
}

const Outlook::Listing& Outlook::listing_of(const Node& node, const ClaimRecord& claim) {
  auto catalog = supply_.catalog_of(claim);
  const std::string name = node.labels.get(label::kInstanceType);
  Listing& listing = listings_[claim.meta.name];
  const bool has_type = listing.catalog == catalog && listing.type != nullptr && listing.type->name == name;
  if (has_type && node.initialized && listing.version == claim.meta.version) return listing;
  if (!has_type) listing.type = catalog ? find_type(*catalog, name) : nullptr;
  listing = {std::move(catalog), node.initialized ? claim.meta.version : 0, listing.type};
  if (listing.type == nullptr) return listing;
  if (const std::set<double> prices = possible_prices(node.labels, *listing.type); !prices.empty())
    listing.price = *prices.begin();
  return listing;
}

void Outlook::complete(Node& node, const ClaimRecord& claim) {
  const Listing& listing = listing_of(node, claim);
  const InstanceType* type = listing.type;
  if (type == nullptr) return;
  node.price = listing.price;
  // Karpenter's KWOK nodes give their pods' requests as their capacity.
  if (node.capacity.get(resource::kPods) < node.allocatable.get(resource::kPods))
    node.capacity = type->capacity;
  if (node.initialized) return;
  if (node.attach_limits.empty()) node.attach_limits = type->attach_limits;
  for (const auto& [name, amount] : type->allocatable) {
    if (node.allocatable.get(name) == 0) node.allocatable[name] = amount;
  }
}

void Outlook::place_promised_pods(Snapshot& snapshot) {
  Problem& problem = snapshot.problem;
  for (Index pod = 0; pod < problem.pods.size(); ++pod) {
    if (!problem.pods[pod].is_pending()) continue;
    std::string host;
    if (const auto* binding = find_in(bookings_.bindings, snapshot.pods[pod]->meta.uid)) {
      host = binding->host;
    } else if (const std::string name = assumed_.node_of(*snapshot.pods[pod]); !name.empty()) {
      host = host_of(context_.cache, context_.cache.nodes.find(name)).id();
      problem.eviction_terms[pod].nominated = true;
    }
    if (const Index* node = host.empty() ? nullptr : find_in(snapshot.node_by_id, host))
      problem.pods[pod].node = *node;
  }
}

Snapshot Outlook::snapshot(const HostTest& is_offered) {
  std::vector<ClaimPtr> claims = launcher_.claims();
  if (listings_.size() > claims.size())
    std::erase_if(listings_, [&](const auto& entry) { return !context_.cache.claims.find(entry.first); });
  for (ClaimPtr& claim : claims) claim = as_launched(claim);
  Snapshot snapshot = take_snapshot(context_.cache, context_.shapes, claims, is_offered);
  Problem& problem = snapshot.problem;
  for (Index at = 0; at < problem.nodes.size(); ++at) {
    const Host& host = snapshot.hosts[at];
    Node& node = problem.nodes[at];
    // Its claim stands for it, or else it is about to be terminated.
    if (!host.claim && host.has_taint(taint_key::kUnregistered)) node.allocatable[resource::kPods] = 0;
    if (!host.claim) continue;
    if (!snapshot.is_outline[at]) complete(node, *host.claim);
    // Not even for a pod that tolerates its taints.
    const bool has_died = node.initialized && !node.ready && !context_.settings.imitates_karpenter;
    if (has_died || has_failed_to_start(host, context_.now())) node.allocatable[resource::kPods] = 0;
    node.deleting = node.deleting || context_.is_deleted(*host.claim) ||
                    bookings_.vacating.contains(host.claim->meta.name);
  }
  place_promised_pods(snapshot);
  for (const auto& [name, entry] : supply_.pools()) {
    NodePool& pool = problem.pools.emplace_back(entry.pool);
    if (!entry.launches || pool.replicas) pool.catalog = empty_catalog();
  }
  return snapshot;
}

void Outlook::settle(Snapshot& snapshot, bool in_slots, const std::set<std::string>* only_leavers) {
  Problem& problem = snapshot.problem;
  std::vector<Index> pending;
  std::vector<Index> untried;  // kube-scheduler may yet place these, so they are the last to get a slot.
  std::vector<bool> needs_node(problem.pods.size());
  const auto leaves_a_gpu = [&](const Pod& pod) {
    return !pod.is_pending() && problem.nodes[pod.node].deleting &&
           disruption::uses_gpu(problem.shapes[pod.shape]);
  };
  const std::vector<Index> successor_shapes =
      !context_.settings.imitates_karpenter && std::ranges::any_of(problem.pods, leaves_a_gpu)
          ? disruption::add_successor_shapes(problem, /*keep_gpu_memory=*/true)
          : std::vector<Index>();
  for (Index at = 0; at < problem.pods.size(); ++at) {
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
  Queues queues(snapshot, pending);
  for (const Opening& opening : in_slots ? openings_in(snapshot, bookings_) : std::vector<Opening>()) {
    for (int left = opening.free; left > 0 && queues.next(*opening.slot) != kNone; --left) {
      problem.pods[queues.next(*opening.slot)].node = opening.node;
      queues.pop(*opening.slot);
    }
  }
  snapshot.keep_pods([&](Index pod) { return !problem.pods[pod].is_pending() || needs_node[pod]; });
}

void Outlook::book(const Snapshot& snapshot, const std::vector<Index>& pods,
                   const std::vector<Index>& node_of_pod, const std::vector<Host>& hosts) {
  const std::int64_t batch = bookings_.start_batch();
  for (const Index pod : pods) {
    const Host& host = hosts[node_of_pod[pod]];
    if (!snapshot.pods[pod] || (!host.claim && !host.node)) continue;
    bookings_.book(host.id(), *snapshot.pods[pod], batch);
    context_.events.nominate(snapshot.pods[pod]->meta, host);
  }
  bookings_.announce();
}

std::vector<Seating> fill_openings(Placer& placer, std::vector<Opening> openings, Queues& queues,
                                   const std::function<bool(const Seating&)>& may_take,
                                   std::vector<Opening>& hopeless) {
  std::vector<Seating> seatings;
  while (!openings.empty()) {
    const std::size_t before = seatings.size();
    for (Opening& opening : openings) {
      while (opening.free > 0) {
        const Seating seating{queues.next(*opening.slot), opening.node};
        if (seating.pod == kNone) break;
        const Placer::Fit fit = placer.judge(seating.pod, seating.node).fit;
        if (fit == Placer::Fit::kNever) {
          hopeless.push_back(opening);
          opening.free = 0;
        }
        if (fit != Placer::Fit::kNow || !may_take(seating)) break;
        placer.place(seating.pod, seating.node);
        queues.pop(*opening.slot);
        seatings.push_back(seating);
        --opening.free;
      }
    }
    std::erase_if(openings, [&](const Opening& opening) {
      return opening.free == 0 || queues.next(*opening.slot) == kNone;
    });
    if (seatings.size() == before) break;
  }
  return seatings;
}

}  // namespace nodesmith::controller
