#include "cluster/shapes.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "manifests/assembly/controllers.hpp"

namespace nodesmith {

constexpr std::size_t kLeastWorthASweep = 64;

Shapes::Shapes(const Cache& cache) : cache_(cache), inventory_(cache.other_objects()) {
  cache.on_other_change([this](Kind kind) {
    if (kind == Kind::kResourceSlice || kind == Kind::kResourceClaim) {
      // Each pod with a template gets a claim of its own, so most of these changes concern no shape.
      devices_have_changed_ = true;
      if (std::ranges::all_of(named_claims_,
                              [this](const auto& known) { return known.second == facts_of(known.first); }))
        return;
    }
    nodes_.clear();
    if (kind == Kind::kCsiNode) return;
    resolvers_.reset();
    forget_pods();
  });
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    for (const PodRecord* pod : {before, after}) {
      if (pod != nullptr) requested_.erase(pod->node);
    }
    if (!replicas_ || after == nullptr || (before != nullptr && before->spec == after->spec) ||
        replicas_->contains(after->spec.get()))
      return;
    unindexed_.push_back(after->spec);
    if (unindexed_.size() <= cache_.pods.size() + kLeastWorthASweep) return;
    replicas_.reset();
    unindexed_.clear();
  });
}

void Shapes::forget_pods() {
  known_.clear();
  named_claims_.clear();
  requested_.clear();
  workloads_.clear();
  workload_numbers_.clear();
  replicas_.reset();
  unindexed_.clear();
}

const ReplicaIndex& Shapes::replicas() {
  if (std::max(workloads_.size(), replicas_ ? replicas_->size() : 0) >
      (2 * cache_.spec_count()) + kLeastWorthASweep)
    forget_pods();
  const auto add = [&](const PodRecord& pod) {
    if (!replicas_->contains(pod.spec.get())) replicas_->add(pod.spec, of(pod));
  };
  if (!replicas_) {
    replicas_.emplace(cache_);
    for (const auto& pod : cache_.pods.all()) add(*pod);
  }
  for (const auto& spec : std::exchange(unindexed_, {})) {
    if (const ReplicaIndex::Replicas* pods = cache_.pods_with(spec.get())) add(*pods->begin()->second);
  }
  return *replicas_;
}

std::vector<const ReplicaIndex::Replicas*> Shapes::replicas_of(const Workload& workload) {
  const ReplicaIndex& index = replicas();
  const Index* number = find_in(workload_numbers_, workload);
  return index.of_workload(number != nullptr ? *number : kNone);
}

Shapes::Resolvers& Shapes::resolvers() {
  if (resolvers_) return *resolvers_;
  return resolvers_.emplace(inventory_,
                            cache_.has_device_kinds() ? ClaimPolicy::kAsInCluster : ClaimPolicy::kIgnore);
}

Shapes::ClaimFacts Shapes::facts_of(const ObjectName& claim) const {
  const ResourceClaimObject* object = find_in(inventory_.resource_claims, claim);
  return object != nullptr ? ClaimFacts({object->spec, object->unplanned, object->deleting}) : std::nullopt;
}

const NodeDevices& Shapes::node_devices() {
  if (std::exchange(devices_have_changed_, false)) node_devices_.update(inventory_);
  return node_devices_;
}

std::shared_ptr<const ResolvedPod> Shapes::of(const PodRecord& pod) {
  if (known_.size() >= next_sweep_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.spec.expired(); });
    next_sweep_ = (2 * known_.size()) + kLeastWorthASweep;
  }
  KnownSpec& known = known_[pod.spec.get()];
  if (known.spec.expired()) known = {pod.spec};
  if (known.of_all) return known.of_all;
  auto& resolved =
      resolvers().claims.differ_by_pod(pod.spec->pod) ? known.by_name[pod.meta.name] : known.of_all;
  if (!resolved) resolved = std::make_shared<const ResolvedPod>(resolve(pod));
  return resolved;
}

const Resources& Shapes::requested_on(const std::string& node) {
  static const Resources kNothing;
  if (const Resources* known = find_in(requested_, node)) return *known;
  const auto pods = cache_.pods_on(node);
  if (pods.empty()) return kNothing;  // No change of a pod would ever erase it.
  Resources& sum = requested_[node];
  for (const auto& pod : pods) {
    if (!pod->is_finished()) add_to(sum, of(*pod)->shape.requests);
  }
  return sum;
}

const Node& Shapes::node_of(const std::shared_ptr<const NodeRecord>& node,
                            const std::shared_ptr<const NodeClaimRecord>& claim,
                            const std::function<Node()>& make) {
  if (nodes_.size() >= next_node_sweep_) {
    std::erase_if(nodes_, [](const auto& entry) { return entry.second.node.expired(); });
    next_node_sweep_ = (2 * nodes_.size()) + 16;
  }
  KnownNode& known = nodes_[node.get()];
  if (known.node.expired() || known.node_claim.owner_before(claim) || claim.owner_before(known.node_claim))
    known = {node, claim, make()};
  return known.made;
}

ResolvedPod Shapes::resolve(const PodRecord& pod) {
  const PodTemplate& written = pod.spec->pod;
  const Ownership::Membership membership = resolvers().ownership.membership_of(
      {.pod = &written, .owner = Owner{pod.spec->owner_kind, pod.spec->owner_name}});
  ResolvedPod resolved{resolvers().admission.admit(written, spread_selector_of(membership.controller)),
                       membership.workload};
  PodShape& shape = resolved.shape;
  for (const PodClaim& claim : written.claims) {
    if (const ObjectName name{shape.namespace_name, claim.source}; !claim.is_template)
      named_claims_[name] = facts_of(name);
  }
  if (!resolved.workload && shape.ratio) {
    resolved.workload = {"Pod", shape.namespace_name};
    for (const auto& [key, value] : shape.labels) resolved.workload->name += concat(key, '=', value, ',');
  }
  if (resolved.workload) {
    const auto [at, is_new] = workload_numbers_.try_emplace(*resolved.workload, workloads_.size());
    if (is_new) workloads_.push_back(*resolved.workload);
    shape.workload = at->second;
  }
  VolumeClaims::Mounts mounts = resolvers().claims.mounts_of(written, pod.meta.name);
  if (shape.unschedulable_reason.empty()) shape.unschedulable_reason = std::move(mounts.unschedulable_reason);
  resolved.volumes_are_bound = std::ranges::all_of(mounts.volumes, [&](const Volume& volume) {
    const VolumeClaimObject* claim =
        find_in(inventory_.volume_claims, ObjectName{shape.namespace_name, volume.claim});
    return claim != nullptr && !claim->spec.volume.empty();
  });
  shape.volumes.insert(shape.volumes.end(), mounts.volumes.begin(), mounts.volumes.end());
  return resolved;
}

PodShape Shapes::of_daemon(const WorkloadObject& daemon_set, const PodRecord* newest) {
  const PodObject sample{.pod = newest != nullptr ? &newest->spec->pod : nullptr};
  return daemon_shape(*daemon_set.pod, newest != nullptr ? &sample : nullptr, resolvers().admission);
}

std::optional<Shapes::Buffer> Shapes::of_buffer(const ObjectName& name, const BufferObject& buffer) {
  const WorkloadObject* scalable =
      buffer.scalable ? find_in(inventory_.workloads, *buffer.scalable) : nullptr;
  const auto* standalone =
      find_in(inventory_.pod_templates, ObjectName{name.namespace_name, buffer.pod_template});
  if (scalable == nullptr && standalone == nullptr) return std::nullopt;
  PodTemplate pod = scalable != nullptr ? *scalable->pod : **standalone;
  pod.admitted = true;
  Buffer resolved{resolvers().admission.admit(pod, nullptr)};
  resolved.replicas =
      buffer_size(buffer, scalable != nullptr ? scalable->replicas : 0, resolved.shape.requests);
  return resolved;
}

}  // namespace nodesmith
