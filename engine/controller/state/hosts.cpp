#include "controller/state/hosts.hpp"

#include <algorithm>

#include "controller/state/pods.hpp"
#include "manifests/assembly/nodes.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kInitializationTimeout = 15min;
constexpr Duration kUndeclaredTaintTimeout = 5min;
constexpr Duration kLongestRenewal = 1h;

bool has_lost_its_pool(const NodeClaimRecord& claim, const Cache& cache) {
  if (claim.pool().empty()) return false;
  const PoolPtr pool = cache.pools.find(claim.pool());
  // One of that name may have been made again since.
  const auto is_an_earlier_pool = [&](const OwnerReference& owner) {
    return owner.kind == "NodePool" && owner.uid != pool->meta.uid;
  };
  return !pool || pool->meta.deleted || std::ranges::any_of(claim.meta.owners, is_an_earlier_pool);
}

}  // namespace

std::optional<Time> start_deadline(const NodeClaimRecord& claim) {
  const Conditions& conditions = claim.status.conditions;
  if (!conditions.is_true(condition::kRegistered) || conditions.is_true(condition::kInitialized))
    return std::nullopt;
  return conditions.find(condition::kRegistered)->since + kInitializationTimeout;
}

bool has_failed_to_start(const Host& host, Time now) {
  return host.is_starting() && now >= start_deadline(*host.node_claim).value_or(Time::max());
}

bool is_alive(const Host& host) {
  if (!host.node) return false;
  const Condition* ready = host.node->conditions.find(condition::kReady);
  const Truth status = ready != nullptr ? ready->status : Truth::kFalse;
  return status == Truth::kTrue || (status == Truth::kFalse && host.is_starting());
}

std::vector<Taint> undeclared_taints(const Host& host) {
  std::vector<Taint> taints;
  if (!host.node_claim || !host.node) return taints;
  for (const Taint& taint : host.node->taints) {
    const auto declares = [&](const std::vector<Taint>& list) {
      return std::ranges::count(list, taint.key, &Taint::key) > 0;
    };
    const bool is_known = taint.key == taint_key::kHold || taint.key == taint_key::kDisrupted ||
                          taint.key.starts_with("node.kubernetes.io/") || is_ephemeral(taint);
    if (taint.is_hard() && !is_known && !declares(host.node_claim->spec->taints) &&
        !declares(host.node_claim->spec->startup_taints))
      taints.push_back(taint);
  }
  return taints;
}

std::optional<Time> undeclared_taint_deadline(const Host& host) {
  const Conditions& conditions = host.node_claim->status.conditions;
  if (!conditions.is_true(condition::kInitialized)) return std::nullopt;
  return conditions.find(condition::kInitialized)->since + kUndeclaredTaintTimeout;
}

std::optional<Time> renewal_time(const NodeClaimRecord& claim) {
  const std::optional<Duration>& life = claim.spec->expire_after;
  if (!life) return std::nullopt;
  return claim.meta.created + *life - std::min(*life / 3, kLongestRenewal);
}

bool is_outdated(const NodeClaimRecord& claim, const Context& context) {
  return claim.status.conditions.is_true(condition::kDrifted) ||
         (context.settings.safeguards.renews_nodes &&
          context.now() >= renewal_time(claim).value_or(Time::max()));
}

std::string voluntary_reason(const Host& host, const Context& context) {
  if (!context.settings.safeguards.waits_for_successors || !host.node_claim || !is_alive(host)) return "";
  const Labels& annotations = host.node_claim->meta.annotations;
  if (annotations.contains(annotation::kDrainAtOnce)) return "";
  if (const std::string* reason = annotations.find(annotation::kTerminationReason)) return *reason;
  return has_lost_its_pool(*host.node_claim, context.cache) ? "NodePoolDeleted" : "";
}

bool is_past_disrupting(const Host& host, const Context& context) {
  if (!host.node_claim) return false;
  if (host.node_claim->status.conditions.is_true(condition::kInstanceTerminating)) return true;
  const auto is_yet_to_go = [](const PodPtr& pod) { return is_reschedulable(*pod) && !pod->meta.deleted; };
  return context.settings.safeguards.contains_failures && host.node && host.node->meta.deleted &&
         context.now() > *host.node->meta.deleted + 1min &&
         std::ranges::none_of(context.cache.pods_on(host.node->meta.name), is_yet_to_go);
}

}  // namespace nodesmith::controller
