#include "controller/common/evictor.hpp"

#include "model/text.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::controller {

using namespace std::chrono_literals;

Evictor::Evictor(Context& context) : context_(context) {
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (before != nullptr && (after == nullptr || after->meta.deleted)) attempts_.erase(before->meta.uid);
  });
}

bool Evictor::is_going(const PodRecord& pod) const {
  const Attempt* attempt = find_in(attempts_, pod.meta.uid);
  return attempt != nullptr && attempt->going;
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
