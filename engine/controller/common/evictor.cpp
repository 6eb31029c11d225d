#include "controller/common/evictor.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

// After this its workload is taken to have shrunk.
constexpr Duration kSuccessorsTime = 20s;

std::string owner_of(const PodRecord& pod) {
  return concat(pod.meta.namespace_name, '/', pod.spec->owner_name);
}

}  // namespace

Evictor::Evictor(Context& context) : context_(context) {
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (before == nullptr) {
      if (const auto first = awaited_.lower_bound(owner_of(*after));
          first != awaited_.end() && first->first == owner_of(*after))
        awaited_.erase(first);
      return;
    }
    const bool was_evicted =
        (after == nullptr || after->meta.deleted) && attempts_.erase(before->meta.uid) > 0;
    if (!was_evicted || before->is_daemon() || before->spec->owner_kind.empty()) return;
    // A StatefulSet waits for the pod to be gone.
    const std::chrono::seconds exit(before->spec->owner_kind == "StatefulSet" ? before->spec->grace_seconds
                                                                              : 0);
    std::erase_if(awaited_, [&](const auto& entry) { return entry.second <= context_.now(); });
    awaited_.emplace(owner_of(*before), context_.now() + exit + kSuccessorsTime);
  });
}

bool Evictor::is_going(const PodRecord& pod) const {
  const Attempt* attempt = find_in(attempts_, pod.meta.uid);
  return attempt != nullptr && attempt->going;
}

bool Evictor::awaits_successor(const PodRecord* like) {
  std::erase_if(awaited_, [&](const auto& entry) { return entry.second <= context_.now(); });
  return like != nullptr
             ? awaited_.contains(owner_of(*like))
             : !awaited_.empty() ||
                   std::ranges::any_of(attempts_, [](const auto& entry) { return entry.second.going; });
}

void Evictor::evict(const PodRecord& pod, std::string_view reason) {
  if (pod.meta.deleted) return;
  Attempt& attempt = attempts_[pod.meta.uid];
  if (attempt.going || context_.now() < attempt.next) return;
  attempt.going = true;
  context_.cluster.evict(ObjectRef::to(Kind::kPod, pod.meta), [this, meta = pod.meta, node_name = pod.node,
                                                               reason =
                                                                   std::string(reason)](const auto& error) {
    using Cause = WriteError::Cause;
    if (!error) context_.events.tell(Kind::kPod, meta, "Evicted", "Evicted pod: " + reason);
    const auto known = attempts_.find(meta.uid);
    if (!error || known == attempts_.end() || error->cause == Cause::kNotFound) return;
    Attempt& failed = known->second;
    failed.going = false;
    failed.next = context_.now() + back_off(++failed.failures, 100ms, 10s);
    if (const NodePtr node = context_.cache.nodes.find(node_name); node && error->cause == Cause::kBlocked) {
      context_.events.warn(Kind::kNode, node->meta, "FailedDraining",
                           concat("Cannot evict ", meta.key(), ": ", error->message));
    } else if (error->cause != Cause::kConflict) {
      context_.telemetry.log(LogLevel::kError, "eviction-queue", "failed evicting pod",
                             {field("Pod", meta), {"error", error->message}});
    }
  });
}

}  // namespace nodesmith::controller
