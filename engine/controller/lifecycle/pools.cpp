#include "controller/lifecycle/pools.hpp"

#include <algorithm>

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kRegistrationsKept = 4;
constexpr Duration kCounterPause = 1s;

}  // namespace

Pools::Pools(Context& context, PoolCatalogs& catalogs, Nominations& nominations)
    : context_(context),
      catalogs_(catalogs),
      nominations_(nominations),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {
  const auto add_all = [this] {
    for (const PoolPtr& pool : context_.cache.pools.all()) queue_.add(pool->meta.name);
  };
  const auto recount = [this](const auto* before, const auto* after) {
    const std::string* pool = (after != nullptr ? after : before)->meta.labels.find(label::kNodePool);
    if (pool != nullptr) queue_.add(*pool, kCounterPause);
  };
  context.cache.pools.on_change([this](const PoolRecord* before, const PoolRecord* after) {
    if (after != nullptr) {
      queue_.add(after->meta.name);
    } else {
      registrations_.erase(before->meta.name);
      written_.erase(before->meta.name);
    }
  });
  context.cache.node_claims.on_change(recount);
  context.cache.nodes.on_change(recount);
  catalogs.on_change(add_all);
  add_all();
}

void Pools::note_registration(const NodeClaimRecord& claim, const std::string& failure) {
  if (!context_.pool(claim.pool())) return;
  std::deque<Registration>& registrations = registrations_[claim.pool()];
  if (std::ranges::count(registrations, claim.meta.uid, &Registration::claim_uid) > 0) return;
  registrations.push_back({claim.meta.uid, failure});
  if (registrations.size() > kRegistrationsKept) registrations.pop_front();
  queue_.add(claim.pool(), kCounterPause);
}

// The CRDs of Karpenter 1.0 drop two of its fields, which would otherwise be written for ever.
PoolStatus Pools::status_of(const PoolRecord& pool) const {
  PoolStatus status = pool.status;
  const PoolStatus* written = find_in(written_, pool.meta.name);
  if (written != nullptr && status.nodes == 0) status.nodes = written->nodes;
  if (written != nullptr && status.node_class_generation == 0)
    status.node_class_generation = written->node_class_generation;
  return status;
}

void Pools::reconcile(const std::string& name) {
  const PoolPtr pool = context_.pool(name);
  if (!pool || context_.stopping || write_hash(*pool)) return;
  PoolStatus status = status_of(*pool);
  status.conditions.set(catalogs_.validation_of(*pool));
  status.conditions.set(catalogs_.class_readiness_of(*pool));
  note_health(*pool, status);
  status.conditions.derive_ready({condition::kValidated, condition::kNodeClassReady}, pool->meta.created,
                                 context_.now(), pool->meta.generation);
  if (context_.settings.reports) add_up(*pool, status);  // Limits are judged by the nodes themselves.
  if (status == status_of(*pool)) return;
  if (const Condition* ready = status.conditions.find(condition::kReady);
      ready->status != Truth::kTrue && status.conditions != pool->status.conditions) {
    const Condition* cause =
        status.conditions.find(status.conditions.is_true(condition::kValidated) ? condition::kNodeClassReady
                                                                                : condition::kValidated);
    context_.telemetry.error(loop::kNodePool, "ignoring nodepool, not ready",
                             {field("NodePool", pool->meta), {"error", cause->message}});
  }
  const auto note = [this, name, status, next = queue_.then(name)](const std::optional<WriteError>& error) {
    if (!error && context_.pool(name)) written_[name] = status;
    next(error);
  };
  context_.cluster.update_status(*pool, status,
                                 context_.logged(loop::kNodePool, "updating nodepool " + name, note));
}

// Hashes of different versions cannot be compared, so claims are brought to the new version before their pool
// is.
bool Pools::write_hash(const PoolRecord& pool) {
  const PoolSpec& spec = *pool.spec;
  const std::string& name = pool.meta.name;
  if (spec.hash.empty()) return false;
  bool migrating = false;
  if (pool.meta.annotations.get(annotation::kPoolHashVersion) != spec.hash_version) {
    for (const NodeClaimPtr& claim : context_.node_claims_of(name)) {
      if (claim->meta.annotations.get(annotation::kPoolHashVersion) == spec.hash_version) continue;
      Meta meta = claim->meta;
      meta.annotations[annotation::kPoolHashVersion] = spec.hash_version;
      if (claim->status.conditions.find(condition::kDrifted) == nullptr)
        meta.annotations[annotation::kPoolHash] = spec.hash;
      context_.write_meta(loop::kNodePool, "annotating", Kind::kNodeClaim, claim->meta, meta,
                          queue_.then(name));
      migrating = true;
    }
  }
  Meta meta = pool.meta;
  meta.annotations[annotation::kPoolHash] = spec.hash;
  meta.annotations[annotation::kPoolHashVersion] = spec.hash_version;
  if (migrating || meta == pool.meta) return migrating;
  context_.write_meta(loop::kNodePool, "annotating", Kind::kNodePool, pool.meta, meta, queue_.then(name));
  return true;
}

void Pools::note_health(const PoolRecord& pool, PoolStatus& status) {
  const auto set = [&](Truth truth, std::string_view reason, std::string_view message) {
    status.conditions.set(
        condition_of(pool.meta, context_.now(), condition::kRegistrationHealthy, truth, reason, message));
  };
  const auto node_class = context_.cache.node_classes.find(pool.spec->machine.node_class.name);
  const Condition* so_far = status.conditions.find(condition::kRegistrationHealthy);
  std::deque<Registration>& registrations = registrations_[pool.meta.name];
  if (node_class) status.node_class_generation = node_class->meta.generation;
  if (so_far == nullptr || so_far->generation != pool.meta.generation ||
      status.node_class_generation != status_of(pool).node_class_generation) {
    set(Truth::kUnknown, "AwaitingReconciliation", "No node has been launched from this version yet");
    registrations.clear();
  }
  if (registrations.empty()) return;
  const auto failures = std::ranges::count_if(
      registrations, [](const Registration& registration) { return !registration.failure.empty(); });
  const std::string& last = registrations.back().failure;
  if (last.empty() && failures < 2) set(Truth::kTrue, {}, {});
  if (!last.empty() && failures >= 2)
    set(Truth::kFalse, last, "Nodes have failed to launch or to register in time");
}

void Pools::add_up(const PoolRecord& pool, PoolStatus& status) const {
  status.resources = {};
  for (const std::string_view name :
       {resource::kCpu, resource::kMemory, resource::kPods, resource::kEphemeralStorage})
    status.resources[name] = 0;
  status.nodes = 0;
  for (const NodeClaimPtr& claim : context_.node_claims_of(pool.meta.name)) {
    const Host host{claim, context_.cache.node_of(*claim)};
    if (claim->status.provider_id.empty() || host.is_going() ||
        nominations_.vacating.contains(claim->meta.name))
      continue;
    add_to(status.resources, host.is_starting() ? claim->status.capacity : host.node->capacity);
    ++status.nodes;
  }
  status.resources[resource::kNodes] = status.nodes;
}

}  // namespace nodesmith::controller
