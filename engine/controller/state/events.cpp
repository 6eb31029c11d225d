#include "controller/state/events.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "controller/state/context.hpp"

namespace nodesmith::controller {

using namespace std::chrono_literals;

Events::Events(Cluster& cluster, Clock& clock, const Settings& settings)
    : cluster_(cluster), clock_(clock), silent_(settings.dry_run) {
  const Cache& cache = cluster.cache();
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (after == nullptr) failed_pods_.erase(before->meta.uid);
  });
  if (!settings.condition_events) return;
  cache.node_claims.on_change([this, &cache](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    if (before == nullptr || !cache.is_ours(before->spec->node_class)) return;
    if (after != nullptr) {
      tell_changes(Kind::kNodeClaim, after->meta, before->status.conditions, after->status.conditions);
    } else if (has_finalizer(before->meta)) {
      tell(Kind::kNodeClaim, before->meta, "Finalized", concat("Finalized ", kTerminationFinalizer));
    }
  });
  cache.pools.on_change([this, &cache](const PoolRecord* before, const PoolRecord* after) {
    if (before != nullptr && after != nullptr && cache.is_ours(after->spec->machine.node_class))
      tell_changes(Kind::kNodePool, after->meta, before->status.conditions, after->status.conditions);
  });
}

void Events::tell_changes(Kind kind, const Meta& meta, const Conditions& before, const Conditions& after) {
  for (const Condition& now : after.list) {
    const Condition* earlier = before.find(now.type);
    const Truth was = earlier != nullptr ? earlier->status : Truth::kUnknown;
    if (was == now.status) continue;
    tell(kind, meta, now.type,
         concat(now.type, " went from ", name_of(was), " to ", name_of(now.status), " (", now.reason, ")",
                now.message.empty() ? "" : ": ", now.message),
         0s);
  }
}

bool Events::record(Event event, Duration pause) {
  const Time now = clock_.now();
  if (paused_until_.size() >= next_sweep_) {
    std::erase_if(paused_until_, [now](const auto& entry) { return entry.second <= now; });
    next_sweep_ = (2 * paused_until_.size()) + 256;
  }
  // Why a pod waits is news whenever it changes.
  const bool by_message = event.reason == "FailedScheduling";
  const std::string key =
      concat(event.object.uid, event.reason, by_message ? std::hash<std::string>()(event.message) : 0);
  if (by_message) failed_pods_[event.object.uid] = key;
  Time& until = paused_until_[key];
  if (now < until) return false;
  until = now + pause;
  if (!silent_) cluster_.record(std::move(event));
  return true;
}

bool Events::tell(Kind kind, const Meta& meta, std::string_view reason, std::string message, Duration pause) {
  return record({ObjectRef::to(kind, meta), std::string(reason), std::move(message)}, pause);
}

bool Events::warn(Kind kind, const Meta& meta, std::string_view reason, std::string message, Duration pause) {
  return record({ObjectRef::to(kind, meta), std::string(reason), std::move(message), /*warning=*/true},
                pause);
}

void Events::tell(const Host& host, std::string_view reason, const std::string& message, Duration pause) {
  if (host.node_claim) tell(Kind::kNodeClaim, host.node_claim->meta, reason, message, pause);
  if (host.node) tell(Kind::kNode, host.node->meta, reason, message, pause);
}

void Events::warn(const Host& host, std::string_view reason, const std::string& message, Duration pause) {
  if (host.node_claim) warn(Kind::kNodeClaim, host.node_claim->meta, reason, message, pause);
  if (host.node) warn(Kind::kNode, host.node->meta, reason, message, pause);
}

void Events::nominate(const Meta& pod, const Host& host) {
  constexpr Duration kTurn = 200ms;
  constexpr int kBurst = 10;
  const Time now = clock_.now();
  if (const auto failure = failed_pods_.extract(pod.uid)) {
    paused_until_.erase(failure.mapped());
    paused_until_.erase(concat(pod.uid, "Nominated", 0));
  } else if (nominations_until_ >= now + (kBurst * kTurn)) {
    return;
  }
  std::vector<std::string> places;
  if (host.node_claim) places.push_back("nodeclaim/" + host.node_claim->meta.name);
  if (host.node) places.push_back("node/" + host.node->meta.name);
  if (tell(Kind::kPod, pod, "Nominated", "Pod should schedule on: " + join(places, ", ")))
    nominations_until_ = std::min(std::max(nominations_until_, now) + kTurn, now + (kBurst * kTurn));
}

}  // namespace nodesmith::controller
