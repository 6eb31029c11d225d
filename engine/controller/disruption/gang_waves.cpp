#include "controller/disruption/gang_waves.hpp"

#include <algorithm>

#include "controller/state/pods.hpp"

namespace nodesmith::controller {

std::vector<PodPtr> evicted_with(const PodRecord& pod, Context& context) {
  const std::string& gang = pod.spec->pod.shape.gang;
  const NodePtr node = gang.empty() ? nullptr : context.cache.nodes.find(pod.node);
  std::vector<PodPtr> members;
  if (!node || host_of(context.cache, node).is_going()) return members;
  for (const PodPtr& other : context.cache.pods.all()) {
    if (other->spec->pod.shape.gang == gang && other->meta.namespace_name == pod.meta.namespace_name &&
        is_reschedulable(*other) && !other->meta.deleted)
      members.push_back(other);
  }
  return members;
}

void keep_whole_gangs(std::set<std::string>& uids, const std::vector<PodPtr>& pods, Context& context) {
  std::set<std::string> checked;
  for (const PodPtr& pod : pods) {
    if (checked.contains(pod->meta.uid)) continue;
    const std::vector<PodPtr> members = evicted_with(*pod, context);
    const bool is_whole =
        std::ranges::all_of(members, [&](const PodPtr& one) { return uids.contains(one->meta.uid); });
    for (const PodPtr& member : members) {
      checked.insert(member->meta.uid);
      if (!is_whole) uids.erase(member->meta.uid);
    }
  }
}

}  // namespace nodesmith::controller
