#include "cluster/snapshot.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "document/limits.hpp"
#include "manifests/assembly/nodes.hpp"
#include "model/applying.hpp"
#include "model/pod_rules.hpp"
#include "model/static_pods.hpp"

namespace nodesmith {
namespace {

NodeObject object_of(const NodeRecord& record) {
  NodeObject object{.node = Node{.name = record.meta.name,
                                 .labels = record.meta.labels,
                                 .capacity = record.capacity,
                                 .allocatable = record.allocatable,
                                 .ready = record.conditions.is_true(condition::kReady),
                                 .do_not_disrupt = record.meta.annotations.get(kDoNotDisrupt) == "true"},
                    .cordoned = record.cordoned};
  for (const Taint& taint : record.taints) {
    if (taint.key != taint_key::kHold && taint.key != taint_key::kOutdated)
      object.node.taints.push_back(taint);
  }
  return object;
}

NodeObject object_of(const NodeClaimRecord& record) {
  return {.node = Node{.name = record.meta.name,
                       .labels = record.meta.labels,
                       .taints = record.spec->taints,
                       .capacity = record.status.capacity,
                       .allocatable = record.status.allocatable,
                       .ready = false},
          .startup_taints = record.spec->startup_taints};
}

Node node_of(const Host& host, const Inventory& other_objects) {
  const NodeObject of_node = host.node ? object_of(*host.node) : NodeObject();
  // A started node says all that its claim does.
  const bool needs_claim = host.node_claim && (!host.node || host.is_starting());
  const NodeObject of_claim = needs_claim ? object_of(*host.node_claim) : NodeObject();
  Node node = join_node(host.node ? &of_node : nullptr, needs_claim ? &of_claim : nullptr, other_objects);
  if (node.initialized) return node;
  for (const std::string_view key : {label::kRegistered, label::kInitialized}) node.labels[key] = "true";
  return node;
}

Node outline_of(const Node& node) {
  return {.name = node.name,
          .labels = node.labels,
          .taints = node.taints,
          .pool = node.pool,
          .initialized = node.initialized,
          .ready = node.ready};
}

class SnapshotBuilder {
 public:
  SnapshotBuilder(const Cache& cache, Shapes& shapes, const HostTest& is_offered)
      : cache_(cache), shapes_(shapes), is_offered_(is_offered) {}

  Snapshot build(const std::vector<NodeClaimPtr>& claims, std::span<const PodPtr> leaving) && {
    const ReplicaIndex& replicas = shapes_.replicas();
    if (is_offered_) find_focus(replicas, leaving);
    out_.problem.nodes.reserve(claims.size() + cache_.nodes.size());
    node_by_name_.reserve(cache_.nodes.size());
    for (const NodeClaimPtr& claim : claims) {
      const NodePtr node = cache_.node_of(*claim);
      if (node || !claim->status.allocatable.empty()) add_host({claim, node});
    }
    for (const NodePtr& node : cache_.nodes.all()) {
      if (!node_by_name_.contains(node->meta.name)) add_host({nullptr, node});
    }
    is_offered_ ? add_pods_in_focus() : add_all_pods();
    add_daemons();
    if (is_offered_) return std::move(out_);
    out_.problem.workloads = shapes_.workloads();
    add_static_pod_daemons(out_.problem);
    out_.problem.pdbs.reserve(cache_.pdbs.size());
    for (const auto& record : cache_.pdbs.all()) out_.problem.pdbs.push_back(record->budget);
    return std::move(out_);
  }

 private:
  using Replicas = Cache::Group<PodRecord>;

  void find_focus(const ReplicaIndex& index, std::span<const PodPtr> leaving) {
    std::unordered_set<std::shared_ptr<const ResolvedPod>> seen;
    std::vector<const PodShape*> in_focus;
    const auto note = [&](const PodPtr& pod) {
      if (const auto [resolved, is_new] = seen.insert(shapes_.of(*pod)); is_new)
        in_focus.push_back(&(*resolved)->shape);
    };
    for (const PodPtr& pod : cache_.pods_on("")) {
      if (is_waiting(*pod)) note(pod);
    }
    std::ranges::for_each(leaving, note);
    tied_ = index.tied_to(in_focus);
    std::map<ObjectName, std::vector<const Replicas*>> by_daemon_set;
    for (const Replicas* replicas : index.of_daemon_sets())
      by_daemon_set[daemon_set_of(*replicas->begin()->second)].push_back(replicas);
    std::ranges::sort(tied_, {},
                      [](const Replicas* replicas) { return std::string_view(replicas->begin()->first); });
    for (const auto& [name, versions] : by_daemon_set) {
      for (const Replicas* replicas : versions) {
        // Only its spec is read, so among pods that share one, any will do for the newest.
        for (const auto& [key, pod] :
             *replicas | std::views::take(versions.size() > 1 ? replicas->size() : 1))
          note_daemon(*pod);
      }
    }
  }

  void add_all_pods() {
    out_.problem.pods.reserve(cache_.pods.size());
    out_.problem.eviction_terms.reserve(cache_.pods.size());
    out_.pods.reserve(cache_.pods.size());
    for (const PodPtr& pod : cache_.pods.all()) {
      if (pod->is_daemon()) note_daemon(*pod);
      add_pod(pod);
    }
  }

  void add_pods_in_focus() {
    for (const PodPtr& pod : cache_.pods_on("")) add_pod(pod);
    for (NodeIndex at = 0; at < out_.hosts.size(); ++at) {
      const NodePtr& node = out_.hosts[at].node;
      if (!node || out_.is_outline[at]) continue;
      for (const PodPtr& pod : cache_.pods_on(node->meta.name)) add_pod(pod);
    }
    for (const Replicas* replicas : tied_) {
      for (const auto& [key, pod] : *replicas) {
        const NodeIndex* node = find_in(node_by_name_, pod->node);
        if (node != nullptr && out_.is_outline[*node]) add_pod(pod);
      }
    }
  }

  void add_host(Host host) {
    const auto index = static_cast<NodeIndex>(out_.hosts.size());
    if (host.node) node_by_name_[host.node->meta.name] = index;
    out_.node_by_id.insert_or_assign(out_.node_by_id.end(), host.id(), index);
    const auto make = [&] { return node_of(host, cache_.other_objects()); };
    const bool is_starting = host.is_starting();
    const Node& node = shapes_.node_of(host.node, is_starting ? host.node_claim : nullptr, make);
    out_.is_outline.push_back(is_offered_ && !is_starting && !is_offered_(host));
    out_.problem.nodes.push_back(out_.is_outline.back() ? outline_of(node) : node);
    out_.problem.nodes.back().deleting = host.is_going();
    if (host.node && !out_.is_outline.back()) shapes_.node_devices().add_to(out_.problem.nodes.back());
    out_.hosts.push_back(std::move(host));
  }

  // Replicas come one after the other.
  ShapeIndex shape_of(const PodRecord& pod) {
    if (pod.spec.get() != last_spec_ || !pod.spec->pod.volumes.empty()) last_shape_ = look_up_shape(pod);
    last_spec_ = pod.spec.get();
    return last_shape_;
  }

  ShapeIndex look_up_shape(const PodRecord& pod) {
    const auto resolved = shapes_.of(pod);
    Problem& problem = out_.problem;
    const auto [at, is_new] = shape_indexes_.try_emplace(resolved.get(), problem.shapes.size());
    if (is_new) problem.shapes.share({resolved, &resolved->shape});
    return at->second;
  }

  static ObjectName daemon_set_of(const PodRecord& pod) {
    return {pod.meta.namespace_name, pod.spec->owner_name};
  }

  void note_daemon(const PodRecord& pod) {
    const PodRecord*& newest = newest_daemon_pods_[daemon_set_of(pod)];
    const auto is_newer = [&] {
      return std::tie(pod.meta.created, newest->meta.name) > std::tie(newest->meta.created, pod.meta.name);
    };
    if (newest == nullptr || is_newer()) newest = &pod;
  }

  void add_pod(const PodPtr& pod) {
    static constexpr NodeIndex kPending;
    const NodeIndex* node = pod->node.empty() ? &kPending : find_in(node_by_name_, pod->node);
    if (pod->is_finished() || node == nullptr || (pod->node.empty() && !is_waiting(*pod))) return;
    out_.problem.pods.push_back({pod->meta.name, shape_of(*pod), *node, pod->is_leaving(), pod->is_daemon(),
                                 /*buffer=*/false, pod->card});
    out_.problem.eviction_terms.push_back(pod->eviction);
    out_.pods.push_back(pod);
  }

  void add_daemons() {
    for (const auto& [key, workload] : cache_.other_objects().workloads) {
      if (key.kind != WorkloadKind::kDaemonSet || workload.replicas == 0) continue;
      out_.problem.daemons.push_back(
          {key.name.name, shapes_.of_daemon(workload, newest_daemon_pods_[key.name])});
    }
  }

  const Cache& cache_;
  Shapes& shapes_;
  const HostTest& is_offered_;
  std::vector<const Replicas*> tied_;  // To a waiting pod.
  Snapshot out_;
  const PodSpec* last_spec_ = nullptr;
  ShapeIndex last_shape_ = kNone;
  std::unordered_map<std::string_view, NodeIndex> node_by_name_;
  std::unordered_map<const ResolvedPod*, ShapeIndex> shape_indexes_;

  std::map<ObjectName, const PodRecord*> newest_daemon_pods_;
};

}  // namespace

bool Host::has_taint(std::string_view key) const {
  return node && std::ranges::any_of(node->taints, [key](const Taint& taint) { return taint.key == key; });
}

bool Host::is_starting() const {
  return node_claim && (!node || node->meta.labels.get(label::kInitialized) != "true");
}

bool Host::is_going() const {
  if (node && node->meta.deleted) return true;
  return node_claim && (node_claim->meta.deleted ||
                        (!node && node_claim->status.conditions.is_true(condition::kRegistered)));
}

Host host_of(const Cache& cache, const NodePtr& node) {
  const NodeClaimPtr claim = cache.node_claim_of(*node);
  return {claim && cache.is_ours(claim->spec->node_class) ? claim : nullptr, node};
}

void Snapshot::keep_pods(const std::function<bool(PodIndex)>& keep) {
  const std::vector<PodIndex> kept = nodesmith::keep_pods(problem, keep);
  for (PodIndex at = 0; at < kept.size(); ++at) pods[at].swap(pods[kept[at]]);
  pods.resize(kept.size());
}

Snapshot take_snapshot(const Cache& cache, Shapes& shapes, const std::vector<NodeClaimPtr>& claims,
                       const HostTest& is_offered, std::span<const PodPtr> leaving) {
  return SnapshotBuilder(cache, shapes, is_offered).build(claims, leaving);
}

void add_buffer_pods(Snapshot& snapshot, const Cache& cache, Shapes& shapes) {
  Problem& problem = snapshot.problem;
  for (const auto& [name, object] : cache.other_objects().buffers) {
    auto buffer = shapes.of_buffer(name, object);
    if (!buffer || buffer->replicas > limit::kPods) continue;
    buffer->shape.workload = static_cast<Index>(problem.workloads.size());
    problem.workloads.push_back({"CapacityBuffer", name.namespace_name, name.name});
    const auto shape = problem.shapes.next_index();
    problem.shapes.push_back(std::move(buffer->shape));
    for (std::int64_t at = 0; at < buffer->replicas; ++at)
      problem.pods.push_back({.name = concat(name.name, '-', at), .shape = shape, .buffer = true});
  }
  snapshot.pods.resize(problem.pods.size());
}

bool is_waiting(const PodRecord& pod) {
  return pod.node.empty() && !pod.meta.deleted && !pod.is_finished() && !pod.spec->pod.gated &&
         !pod.is_daemon() && !pod.eviction.mirror;
}

}  // namespace nodesmith
