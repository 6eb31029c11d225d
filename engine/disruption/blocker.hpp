#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nodesmith::disruption {

// Pickles hold these numbers, so a new code goes at the end. The comments say what a Blocker of that code
// holds: its object, [its numbers] and {its details}.
enum class BlockerCode : std::uint8_t {
  kNothing,

  // Known without a search.
  kUnmanaged,            // The Node
  kDeleting,             // The Node
  kStarting,             // The Node
  kMissingPool,          // The NodePool
  kDoNotDisrupt,         // The Node or the Pod {when it runs out, if it does; the annotation, if another}
  kNominatedPod,         // The Pod
  kResourceClaim,        // The Pod {the claim, if other pods share it}
  kPodDisruptionBudget,  // That {the pod}
  kSeveralBudgets,       // The Pod {two of its PodDisruptionBudgets}
  kOwnerlessPod,         // The Pod
  kRunsToCompletion,     // The Pod
  kStaticPool,           // The NodePool
  kNeverConsolidated,    // The NodePool
  kWhenEmpty,            // The NodePool
  kUnknownPrice,         // The Node
  kReserved,             // The Node
  kUnreadableBudget,     // The NodePool {the error}
  kZeroBudget,           // The NodePool {the reason for the disruption}
  kBudgetUsedUp,         // The NodePool [the nodes that use it up] {the first few of them}
  kKeepsRoom,            // The Node that is being deleted

  // Found by a search.
  kEvictionLimit,      // [its pods, and the evictions that are left]
  kPoolAtLimit,        // The NodePool
  kNoPlace,            // The Pod, if it is known {why, and the GPU that it needs}
  kReplicasTooClose,   // The Pod, if it is known
  kNothingCheaper,     // A Pod that needs its GPU [the nodes, their price, the new price] {that GPU}
  kSavesTooLittle,     // Likewise [the nodes, the saving, its percentage, the minimum] {that GPU}
  kNotWorthEvictions,  // [the nodes, the saving, the disruption cost, the evictions]
  kPartSavesTooLittle,
  kSpotToSpot,    // [the percentage that it would save]
  kFewSpotTypes,  // [how many are needed, and how many there are]
  kBalanced,      // The NodePool [the percentages of it that are saved and disturbed]
  kNoMove,
  kNoMoveWithinLimits,
  kRefused,  // {what the caller's MoveBlocker said}
  kCutShort,
  kGang,  // The Pod [the nodes of its gang; how many may go] {the gang; the NodePool, if it limits them}
};

// One thing that keeps a node.
struct Blocker {
  BlockerCode code = BlockerCode::kNothing;
  std::string object;  // `Kind namespace/name`, `Kind name`, or empty.
  std::vector<double> numbers;
  std::vector<std::string> details;

  [[nodiscard]] bool empty() const { return code == BlockerCode::kNothing; }
  [[nodiscard]] bool needs_a_search() const { return code >= BlockerCode::kEvictionLimit; }
  // The object without its kind.
  [[nodiscard]] std::string_view name() const {
    return std::string_view(object).substr(object.find(' ') + 1);
  }
};

// As documents have it: `PodDisruptionBudget`, `WhenEmpty`.
[[nodiscard]] std::string_view name_of(BlockerCode code);
// A sentence for the user, in which "it" is the node. Empty if nothing blocks.
[[nodiscard]] std::string describe(const Blocker& blocker);

}  // namespace nodesmith::disruption
