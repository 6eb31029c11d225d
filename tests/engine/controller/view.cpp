#include "controller/view.hpp"

#include <algorithm>

#include "cluster/names.hpp"

namespace nodesmith::testing {
namespace {

constexpr std::string_view kCards = "cards";

// All cards are alike here, and each claim is a pod's own and has one request.
Resources needs_of(const PodShape& shape) {
  Resources needs = shape.requests;
  for (const ResourceClaim& claim : shape.claims)
    needs[kCards] += claim.devices.requests.front().front().count;
  return needs;
}

bool in_one_domain(const NodeRecord& one, const NodeRecord& other, const std::string& key) {
  return one.meta.labels.contains(key) && one.meta.labels.get(key) == other.meta.labels.get(key);
}

bool repels(const PodShape& shape, const NodeRecord& node, const PodShape& other,
            const NodeRecord& its_node) {
  const auto selects = [&](const AffinityTerm& term) {
    return in_one_domain(node, its_node, term.topology_key) &&
           term.selector.selects(other.namespace_name, other.labels);
  };
  const auto clashes = [&](const HostPort& port) {
    return node.meta.name == its_node.meta.name && std::ranges::count(other.host_ports, port) > 0;
  };
  return std::ranges::any_of(shape.anti_affinity, selects) || std::ranges::any_of(shape.host_ports, clashes);
}

bool suits(const PodShape& shape, const NodeRecord& node, View::Hold hold) {
  const auto bars = [&](const Taint& taint) {
    return taint.is_hard() && !tolerates(shape.tolerations, taint) &&
           (taint.key != taint_key::kHold || hold == View::Hold::kBars);
  };
  const auto is_reachable = [&](const Volume& volume) {
    return any_matches(volume.reachable_from, node.meta.labels, node.meta.name);
  };
  return node.conditions.is_true(condition::kReady) && std::ranges::none_of(node.taints, bars) &&
         shape.accepts(node.meta.labels, node.meta.name) && std::ranges::all_of(shape.volumes, is_reachable);
}

}  // namespace

bool is_serving(const PodRecord& pod) { return pod.eviction.ready && !pod.meta.deleted && !pod.node.empty(); }

bool has_taint(const NodeRecord& node, std::string_view key) {
  return std::ranges::count(node.taints, key, &Taint::key) > 0;
}

View::View(const Cache& cache) {
  for (const PodPtr& pod : cache.pods.all()) pods[pod->meta.uid] = pod;
  for (const NodePtr& node : cache.nodes.all()) nodes[node->meta.name] = node;
  for (const PoolPtr& pool : cache.pools.all()) pool_uids.insert(pool->meta.uid);
  for (const auto& [name, slice] : cache.other_objects().resource_slices)
    cards[slice.node] += std::ssize(slice.devices->devices);
}

bool View::fits(Shapes& shapes, const PodRecord& pod, const NodeRecord& node) const {
  Resources free = node.allocatable;
  free[kCards] = cards.get(node.meta.name);
  for (const auto& [uid, other] : pods) {
    if (other->node == node.meta.name && !other->is_finished() && uid != pod.meta.uid)
      add_to(free, needs_of(shapes.of(*other)->shape), -1);
  }
  return std::ranges::all_of(needs_of(shapes.of(pod)->shape),
                             [&](const auto& request) { return request.second <= free.get(request.first); });
}

bool View::keeps_spreads(Shapes& shapes, const PodRecord& pod, const NodeRecord& node) const {
  const auto resolved = shapes.of(pod);
  return std::ranges::all_of(resolved->shape.spreads, [&](const SpreadConstraint& spread) {
    std::map<std::string, int> counts;  // By domain.
    for (const auto& [name, other] : nodes) {
      if (!resolved->shape.accepts(other->meta.labels, name)) continue;
      const auto is_counted = [&, &at = name](const PodPtr& its) {
        return its->node == at && !its->meta.deleted && its->meta.uid != pod.meta.uid &&
               spread.selector.selects(its->meta.namespace_name, its->spec->pod.shape.labels);
      };
      counts[other->meta.labels.get(spread.topology_key)] +=
          static_cast<int>(std::ranges::count_if(std::views::values(pods), is_counted));
    }
    return !spread.required || counts.at(node.meta.labels.get(spread.topology_key)) <
                                   std::ranges::min(std::views::values(counts)) + spread.max_skew;
  });
}

bool View::has_place(Shapes& shapes, const PodRecord& pod, Hold hold, bool minds_spreads) const {
  const auto resolved = shapes.of(pod);
  const PodShape& shape = resolved->shape;
  return std::ranges::any_of(std::views::values(nodes), [&](const NodePtr& node) {
    const auto is_in_the_way = [&](const PodPtr& other) {
      const NodePtr* its_node = find_in(nodes, other->node);
      if (its_node == nullptr || other->is_finished() || other->meta.uid == pod.meta.uid) return false;
      const auto its = shapes.of(*other);
      return repels(shape, *node, its->shape, **its_node) || repels(its->shape, **its_node, shape, *node);
    };
    return node->meta.name != pod.node && suits(shape, *node, hold) && fits(shapes, pod, *node) &&
           std::ranges::none_of(std::views::values(pods), is_in_the_way) &&
           (!minds_spreads || keeps_spreads(shapes, pod, *node));
  });
}

}  // namespace nodesmith::testing
