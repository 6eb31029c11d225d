#include "controller/lifecycle/static_pools.hpp"

#include <algorithm>
#include <tuple>

#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

// Lower goes first: claims with no machine, then idle nodes, then those that are cheapest to lose.
std::tuple<int, double> worth_keeping(const NodeClaimRecord& claim, const Context& context) {
  if (claim.status.provider_id.empty()) return {0, 0};
  const NodePtr node = context.cache.node_of(claim);
  int rank = 1;
  double cost = 0;
  for (const PodPtr& pod : node ? context.cache.pods_on(node->meta.name) : std::vector<PodPtr>()) {
    if (pod->is_finished() || pod->meta.deleted) continue;
    if (context.now() < pod->eviction.protected_until) rank = 3;
    if (!is_reschedulable(*pod)) continue;
    rank = std::max(rank, 2);
    cost += eviction_cost(pod->eviction, pod->spec->pod.priority.value_or(0));
  }
  if (const auto& life = claim.spec->expire_after; life && *life > 0s)
    cost *= std::clamp(1 - (in_seconds(context.now() - claim.meta.created) / in_seconds(*life)), 0.0, 1.0);
  return {rank, cost};
}

}  // namespace

StaticPools::StaticPools(Context& context, PoolCatalogs& catalogs, Launcher& launcher,
                         Nominations& nominations)
    : context_(context),
      catalogs_(catalogs),
      launcher_(launcher),
      nominations_(nominations),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {
  const auto add_all = [this](Duration delay) {
    for (const PoolPtr& pool : context_.cache.pools.all()) {
      if (pool->spec->pool.replicas) queue_.add(pool->meta.name, delay);
    }
  };
  // The pause keeps a pool whose launches fail at once from spinning.
  context.cache.node_claims.on_change(
      [add_all](const NodeClaimRecord*, const NodeClaimRecord*) { add_all(1s); });
  nominations.on_change([add_all] { add_all(1s); });
  launcher.on_refusal([add_all] { add_all(30s); });
  catalogs.on_change([add_all] { add_all(0s); });
  add_all(0s);
}

void StaticPools::reconcile(const std::string& name) {
  const PoolCatalogs::OfPool* entry = catalogs_.of(name);
  if (entry == nullptr || !entry->pool.replicas || context_.stopping) return;
  std::vector<NodeClaimPtr> staying;
  std::int64_t all = 0;
  for (const NodeClaimPtr& claim : launcher_.node_claims()) {
    if (claim->pool() != name) continue;
    ++all;
    if (!context_.is_deleted(*claim) && !nominations_.vacating.contains(claim->meta.name))
      staying.push_back(claim);
  }
  if (std::ssize(staying) < *entry->pool.replicas && entry->launches)
    grow(entry->pool, std::ssize(staying), all);
  if (std::ssize(staying) > *entry->pool.replicas) shrink(entry->pool, std::move(staying));
}

void StaticPools::grow(const NodePool& pool, std::int64_t have, std::int64_t with_deleting) {
  const std::int64_t count =
      std::min(*pool.replicas - have, pool.limits.get(resource::kNodes, kMostAmount) - with_deleting);
  if (count <= 0) return;
  context_.telemetry.info(loop::kStaticProvisioning, "provisioning nodeclaims to satisfy replica count",
                          {{"NodePool", Named{pool.name}},
                           {"current", have},
                           {"desired", std::int64_t{*pool.replicas}},
                           {"provision-count", count}});
  for (std::int64_t made = 0; made < count; ++made) launcher_.launch_replica(pool.name, "provisioned");
}

void StaticPools::shrink(const NodePool& pool, std::vector<NodeClaimPtr> claims) {
  const std::int64_t have = std::ssize(claims);
  std::ranges::stable_sort(claims, {},
                           [&](const NodeClaimPtr& claim) { return worth_keeping(*claim, context_); });
  claims.resize(have - *pool.replicas);
  // Such a claim cannot be deleted yet, and its arrival brings us back here.
  std::erase_if(claims, [&](const NodeClaimPtr& claim) { return launcher_.is_on_its_way(claim->meta.name); });
  context_.telemetry.info("static.deprovisioning", "deprovisioning nodeclaims to satisfy replica count",
                          {{"NodePool", Named{pool.name}},
                           {"current", have},
                           {"desired", std::int64_t{*pool.replicas}},
                           {"deprovision-count", std::ssize(claims)}});
  for (const NodeClaimPtr& claim : claims)
    context_.retire_node_claim(*claim, loop::kStaticProvisioning, "ScaledDown", queue_.then(pool.name, 1s));
}

}  // namespace nodesmith::controller
