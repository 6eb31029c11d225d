#include "controller/state/assumed_pods.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "controller/state/hosts.hpp"

namespace nodesmith::controller {
namespace {

// kube-scheduler looks at the claims once a second.
constexpr std::chrono::seconds kTimeToBind(15);

}  // namespace

AssumedPods::AssumedPods(Context& context) : context_(context) {
  context.cache.on_other_change([this](Kind kind) {
    if (kind != Kind::kPersistentVolumeClaim) return;
    for (const PodPtr& pod : context_.cache.pods_on("")) note(*pod);
  });
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (before != nullptr && (after == nullptr || !after->node.empty())) choices_.erase(before->meta.uid);
    if (before == nullptr && after->node.empty()) note(*after);
  });
  for (const PodPtr& pod : context.cache.pods_on("")) note(*pod);
}

void AssumedPods::note(const PodRecord& pod) {
  bool all_are_bound = true;
  for (const VolumeTemplate& volume : pod.spec->pod.volumes) {
    const bool is_ephemeral = volume.naming == VolumeTemplate::Naming::kEphemeral;
    const ObjectName name{pod.meta.namespace_name,
                          is_ephemeral ? concat(pod.meta.name, '-', volume.name) : volume.name};
    const VolumeClaimObject* claim = find_in(context_.cache.other_objects().volume_claims, name);
    if (claim == nullptr || !claim->spec.volume.empty()) continue;
    all_are_bound = false;
    if (claim->selected_node.empty()) continue;
    choices_[pod.meta.uid] = {claim->selected_node};
    return;
  }
  const auto choice = choices_.find(pod.meta.uid);
  if (choice == choices_.end()) return;
  // A provisioner that fails takes the annotation off, and kube-scheduler starts again.
  choice->second.until =
      std::min(choice->second.until, context_.now() + (all_are_bound ? kTimeToBind : Duration()));
}

std::string AssumedPods::node_of(const PodRecord& pod) {
  if (!is_waiting(pod)) return "";
  const ChosenNode* choice = find_in(choices_, pod.meta.uid);
  const std::string& node =
      choice != nullptr && context_.now() < choice->until ? choice->node : pod.nominated_node;
  // The victims of a preemption never finish stopping on a dead node, so the nomination would last for good.
  const NodePtr record = context_.cache.nodes.find(node);
  return record && is_alive(host_of(context_.cache, record)) ? node : "";
}

bool AssumedPods::has_any_on(const std::string& node_name) {
  return std::ranges::any_of(context_.cache.pods_on(""),
                             [&](const PodPtr& pod) { return node_of(*pod) == node_name; });
}

}  // namespace nodesmith::controller
