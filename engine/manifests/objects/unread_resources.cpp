#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/kinds.hpp"

namespace nodesmith {
namespace {

// What follows from not knowing the objects of a kind.
struct UnreadKind {
  std::string_view plural;
  std::string_view consequence;
  bool falsifies_savings = true;
};

constexpr std::string_view kMovesPastVolumes = "pods may be moved away from their volumes";
constexpr std::string_view kOtherNodeClass = "new nodes may differ from those that the cluster would launch";
constexpr std::string_view kNoNewPodChanges = "pods that are yet to be made are planned without them";

constexpr auto kUnreadKinds = std::to_array<UnreadKind>({
    {"poddisruptionbudgets.policy", "evictions that they forbid count as allowed"},
    {"daemonsets.apps", "new nodes keep no room for their pods"},
    {"persistentvolumeclaims", kMovesPastVolumes},
    {"persistentvolumes", kMovesPastVolumes},
    {"storageclasses.storage.k8s.io", "a new volume counts as reachable from any zone"},
    {"csinodes.storage.k8s.io", "running nodes have no limit on attached volumes"},
    {"namespaces", "affinities that select namespaces by their labels may miss pods"},
    {"nodepools.karpenter.sh", "their requirements, limits and budgets are not known"},
    {"nodeclaims.karpenter.sh", "nodes that are starting are not known"},
    {"nodeoverlays.karpenter.sh", "their prices and capacities are left out"},
    {"ec2nodeclasses.karpenter.k8s.aws", kOtherNodeClass},
    {"nodeclasses.eks.amazonaws.com", kOtherNodeClass},
    {"aksnodeclasses.karpenter.azure.com", kOtherNodeClass},
    {"gcenodeclasses.karpenter.k8s.gcp", kOtherNodeClass},
    {"computeclasses.cloud.google.com", kOtherNodeClass},
    {"capacitybuffers.autoscaling.x-k8s.io", "the room that they keep counts as idle"},
    {"podtemplates", "a CapacityBuffer that names one keeps no room", false},
    {"kwoknodeclasses.karpenter.kwok.sh", "their defaults are assumed", false},
    {"limitranges", kNoNewPodChanges, false},
    {"priorityclasses.scheduling.k8s.io", kNoNewPodChanges, false},
    {"runtimeclasses.node.k8s.io", kNoNewPodChanges, false},
    {"services", "default topology spreads select pods only by their controllers", false},
    {"verticalpodautoscalers.autoscaling.k8s.io",
     "advice does not compare requests with their recommendations", false},
    {"pods.metrics.k8s.io", "advice does not compare requests with measured use", false},
});

}  // namespace

// What a snapshot has in place of a kind that it could not list.
void read_unread_resource(const Object& object, Inventory& /*inventory*/, Notices& notices) {
  const std::string& name = object.name.name;
  const SourceLocation location{*object.origin.file};
  const std::string fact =
      concat(name, " could not be listed (", printable(object.spec().text_at("reason")), "), so ");
  const auto* kind = std::ranges::find(kUnreadKinds, name, &UnreadKind::plural);
  if (kind == kUnreadKinds.end()) {
    notices.warn("kinds that could not be listed", location,
                 fact + "only the pods that exist count, and the peak may be too low");
  } else if (kind->falsifies_savings) {
    // A topic of its own, so that it is never among those that are only counted.
    notices.warn(name, location, concat(fact, kind->consequence, ", and a saving may be false"));
  } else {
    notices.assume("minor kinds that could not be listed", location, concat(fact, kind->consequence));
  }
}

}  // namespace nodesmith
