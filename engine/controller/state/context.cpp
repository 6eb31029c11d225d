#include "controller/state/context.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::controller {

Context::Context(const Settings& chosen, Cluster& api, Provider& machines, Clock& time, Telemetry& sink)
    : settings(chosen),
      cluster(api),
      cache(api.cache()),
      provider(machines),
      clock(time),
      telemetry(sink),
      events(api, time, chosen),
      shapes(cache) {
  cache.node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    if (after != nullptr) return;
    deleted_.erase(before->meta.uid);
    retiring_.erase(before->meta.uid);
    unmarked_.erase(before->meta.uid);
  });
}

NodeClaimPtr Context::node_claim(std::string_view name) const {
  NodeClaimPtr found = cache.node_claims.find(name);
  return found && cache.is_ours(found->spec->node_class) ? found : nullptr;
}

PoolPtr Context::pool(std::string_view name) const {
  PoolPtr found = cache.pools.find(name);
  return found && cache.is_ours(found->spec->machine.node_class) ? found : nullptr;
}

std::vector<NodeClaimPtr> Context::node_claims_of(std::string_view pool_name) const {
  std::vector<NodeClaimPtr> claims;
  for (const NodeClaimPtr& each : cache.node_claims.all()) {
    if (each->pool() == pool_name && cache.is_ours(each->spec->node_class)) claims.push_back(each);
  }
  return claims;
}

Host Context::host(std::string_view id) const {
  if (const std::size_t slash = id.find('/'); slash != std::string_view::npos)
    return {nullptr, cache.nodes.find(id.substr(slash + 1))};
  const NodeClaimPtr found = node_claim(id);
  return {found, found ? cache.node_of(*found) : nullptr};
}

Cluster::Done Context::logged(std::string_view controller, std::string what, Cluster::Done next) {
  return [this, controller, what = std::move(what),
          next = std::move(next)](const std::optional<WriteError>& error) {
    using Cause = WriteError::Cause;
    if (error && error->cause != Cause::kConflict && error->cause != Cause::kNotFound)
      telemetry.error(controller, "failed " + what, {{"error", error->message}});
    if (next) next(error);
  };
}

void Context::write_meta(std::string_view controller, std::string_view verb, Kind kind, const Meta& before,
                         const Meta& after, Cluster::Done next) {
  const std::string what = concat(verb, ' ', lower_case(resource_of(kind).kind), ' ', before.name);
  cluster.update_meta(kind, before, after, logged(controller, what, std::move(next)));
}

void Context::delete_node_claim(const NodeClaimRecord& record, std::string_view controller,
                                std::string_view reason, Cluster::Done done) {
  const MetricLabels labels{{"reason", std::string(reason)},
                            {"nodepool", record.pool()},
                            {"capacity_type", record.meta.labels.get(label::kCapacityType)}};
  auto note = [this, ref = ObjectRef::to(Kind::kNodeClaim, record.meta), labels, counted = !reason.empty(),
               done = std::move(done)](const std::optional<WriteError>& error) {
    const NodeClaimPtr still = cache.node_claims.find(ref.name);
    const bool first = !error && (!still || still->meta.uid != ref.uid || deleted_.insert(ref.uid).second);
    if (first && counted) telemetry.count("karpenter_nodeclaims_disrupted_total", labels);
    if (done) done(error);
  };
  cluster.remove(ObjectRef::to(Kind::kNodeClaim, record.meta), std::nullopt,
                 logged(controller, concat("deleting nodeclaim ", record.meta.name), std::move(note)));
}

void Context::retire_node_claim(const NodeClaimRecord& record, std::string_view controller,
                                const std::string& reason, Cluster::Done done) {
  // The annotation that it shows may be gone by the time of the deletion.
  if (unmarked_.contains(record.meta.uid) && unmarked_.at(record.meta.uid) == record.meta.version) {
    if (done) done(WriteError{WriteError::Cause::kConflict, "the claim is being changed"});
    return;
  }
  retiring_.insert(record.meta.uid);
  const auto finish = [this, uid = record.meta.uid,
                       done = std::move(done)](const std::optional<WriteError>& error) {
    // A deletion that was not answered may have taken effect, and then needs the annotation.
    if (!error || error->cause != WriteError::Cause::kUnknown) retiring_.erase(uid);
    if (done) done(error);
  };
  const auto remove = [this, record, controller, reason, finish](const std::optional<WriteError>& error) {
    error ? finish(error) : delete_node_claim(record, controller, lower_case(reason), finish);
  };
  Meta meta = record.meta;
  meta.annotations[annotation::kTerminationReason] = reason;
  if (meta == record.meta) return remove(std::nullopt);
  write_meta(controller, "annotating", Kind::kNodeClaim, record.meta, meta, remove);
}

void Context::cancel_retirement(const NodeClaimRecord& record, std::string_view controller,
                                Cluster::Done done) {
  unmarked_[record.meta.uid] = record.meta.version;
  Meta meta = record.meta;
  meta.annotations.erase(annotation::kTerminationReason);
  write_meta(controller, "annotating", Kind::kNodeClaim, record.meta, meta, std::move(done));
}

void add_taint(NodeRecord& node, const Taint& taint) {
  const auto is_alike = [&](const Taint& other) {
    return other.key == taint.key && other.effect == taint.effect;
  };
  if (std::ranges::none_of(node.taints, is_alike)) node.taints.push_back({taint});
}

void remove_taint(NodeRecord& node, std::string_view key) {
  std::erase_if(node.taints, [key](const Taint& taint) { return taint.key == key; });
}

void exclude_from_load_balancers(NodeRecord& node) {
  if (!node.meta.labels.contains(kExcludeFromLoadBalancers))
    node.meta.labels[kExcludeFromLoadBalancers] = kExcludedByUs;
}

bool has_finalizer(const Meta& meta) {
  return std::ranges::count(meta.finalizers, kTerminationFinalizer) > 0;
}

MachineRef machine_ref(const NodeClaimRecord& claim) {
  return {claim.status.provider_id, claim.meta.name, claim.meta.uid};
}

}  // namespace nodesmith::controller
