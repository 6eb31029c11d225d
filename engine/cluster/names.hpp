#pragma once

#include <string_view>

// The keys and words that Karpenter puts on objects, which we share with it, and the few that are our own.
namespace nodesmith {

inline constexpr std::string_view kTerminationFinalizer = "karpenter.sh/termination";

inline constexpr std::string_view kExcludeFromLoadBalancers =
    "node.kubernetes.io/exclude-from-external-load-balancers";

inline constexpr std::string_view kPodTemplateHash = "pod-template-hash";

namespace annotation {
inline constexpr std::string_view kPoolHash = "karpenter.sh/nodepool-hash";
inline constexpr std::string_view kPoolHashVersion = "karpenter.sh/nodepool-hash-version";
inline constexpr std::string_view kMinValuesRelaxed = "karpenter.sh/nodeclaim-min-values-relaxed";
inline constexpr std::string_view kPriceOverlay = "karpenter.sh/price-overlay-applied";
inline constexpr std::string_view kCapacityOverlay = "karpenter.sh/capacity-overlay-applied";
inline constexpr std::string_view kTerminationDeadline = "karpenter.sh/nodeclaim-termination-timestamp";
// On a claim: the DRA drivers that must publish devices for its node before that is initialized.
inline constexpr std::string_view kRequestedDrivers = "karpenter.sh/requested-dra-drivers";
// On a claim: the type that the plan chose, among those that its requirements allow.
inline constexpr std::string_view kPlannedType = "nodesmith.io/planned-instance-type";
// On a claim: `<namespace>/<owner or pod>=<count>,...`, so that a plan outlives the process that made it.
inline constexpr std::string_view kPlannedPods = "nodesmith.io/planned-pods";
// On a claim that we delete by choice: why. Its pods wait for their replacements.
inline constexpr std::string_view kTerminationReason = "nodesmith.io/termination-reason";
// On a claim that is being deleted: its pods do not wait for replacements. The value is the reason.
inline constexpr std::string_view kDrainAtOnce = "nodesmith.io/drain-at-once";
// On a Deployment or its template: whether a lone replica's successor starts before that is evicted.
inline constexpr std::string_view kSurge = "nodesmith.io/surge";
// On a pod that we have taken from its ReplicaSet for that: `<its uid>/<Deployment>/<template
// hash>/<reason>`.
inline constexpr std::string_view kReleased = "nodesmith.io/released";
}  // namespace annotation

namespace taint_key {
inline constexpr std::string_view kUnregistered = "karpenter.sh/unregistered";  // NoExecute.
inline constexpr std::string_view kDisrupted = "karpenter.sh/disrupted";        // NoSchedule.
// NoSchedule: keeps kube-scheduler off a node while its planned pods are bound.
inline constexpr std::string_view kHold = "nodesmith.io/hold";
// PreferNoSchedule: while a pool is rolled, keeps evicted pods off the nodes whose turn is yet to come.
inline constexpr std::string_view kOutdated = "nodesmith.io/outdated";
}  // namespace taint_key

namespace condition {
inline constexpr std::string_view kReady = "Ready";
inline constexpr std::string_view kLaunched = "Launched";
inline constexpr std::string_view kRegistered = "Registered";
inline constexpr std::string_view kInitialized = "Initialized";
inline constexpr std::string_view kConsistent = "ConsistentStateFound";
inline constexpr std::string_view kConsolidatable = "Consolidatable";
inline constexpr std::string_view kDrifted = "Drifted";
inline constexpr std::string_view kDisruptionReason = "DisruptionReason";
inline constexpr std::string_view kDrained = "Drained";
inline constexpr std::string_view kVolumesDetached = "VolumesDetached";
inline constexpr std::string_view kInstanceTerminating = "InstanceTerminating";
inline constexpr std::string_view kValidated = "ValidationSucceeded";
inline constexpr std::string_view kNodeClassReady = "NodeClassReady";
inline constexpr std::string_view kRegistrationHealthy = "NodeRegistrationHealthy";
}  // namespace condition

}  // namespace nodesmith
