#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "solver/compile/node_choices.hpp"
#include "solver/feasibility/placement_state.hpp"

// The rules that stand between a pod and a node, taken apart so that each can be named.
namespace nodesmith::solver {

// In the order in which reasons and funnels apply them.
enum class Check : std::uint8_t {
  kUnschedulable,  // The pod came with a reason of its own.
  kUnavailable,
  kPoolRequirement,
  kDeleting,
  kConstraint,
  kDaemonsTooLarge,
  kSize,
  kStatic,
  kUnneeded,
  kRule,
  kMinValues,
  kQuota,
  kPassed,  // If the pod waits all the same, the search kept it out for the sake of other pods' rules.
};

// What the constraint asks for, as in `kubernetes.io/arch=arm64`. Volumes are named as `shape` names them.
[[nodiscard]] std::string describe(const NodeConstraint& constraint, const PodShape& shape);

// By pool: all of its sites, also those where no type holds the daemons.
[[nodiscard]] std::vector<SiteSet> all_sites_by_pool(const Compiled& compiled);

// Whether the site's types are special, and are not bought for the class.
[[nodiscard]] inline bool is_unneeded(const Compiled& compiled, ClassIndex pod_class, SiteIndex site) {
  return compiled.nodes.special_sites.has(site) && compiled.pods.classes[pod_class].unneeded.has(site);
}

// The hard rule between pods that refuses the class on a node with this load, if one does.
[[nodiscard]] const Rule* refusing_rule(const PlacementState& state, ClassIndex pod_class, SiteIndex site,
                                        const HostLoad& load);

struct MissedMinValues {
  const MinValues* rule = nullptr;  // Null if none is missed.
  int values = 0;                   // Among the types that hold the pod.
};

// Under the Strict policy, the minValues of the pool that one pod of the class breaks.
[[nodiscard]] MissedMinValues missed_min_values(const PlacementState& state, ClassIndex pod_class,
                                                Index pool);

}  // namespace nodesmith::solver
