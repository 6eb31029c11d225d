#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "solver/compile/site_matcher.hpp"
#include "solver/feasibility/placement_state.hpp"

// The rules that stand between a pod and a node, taken apart so that each can be named. Reasons and funnels
// both apply them in this order: constraints, sizes, special types, rules between pods, minValues, quotas.
namespace nodesmith::solver {

enum class ConstraintSource : std::uint8_t { kSelection, kVolume, kSpreadKey, kAffinityKey, kRatio, kTaint };

// One thing that a pod asks of a node's labels or taints. Together they make NodeChoice::allowed.
struct NodeConstraint {
  ConstraintSource source = ConstraintSource::kSelection;
  NodeTerms terms;       // Alternatives.
  Index volume = kNone;  // In the shape's volumes.
  const Taint* taint = nullptr;
  SiteSet met_at;

  // Null unless the constraint speaks of one label only.
  [[nodiscard]] const std::pair<std::string, ValueSet>* only_label() const {
    return terms.size() == 1 && terms[0].size() == 1 ? &*terms[0].begin() : nullptr;
  }
};

class ConstraintReader {
 public:
  explicit ConstraintReader(const Compiled& compiled);

  [[nodiscard]] std::vector<NodeConstraint> read(const PodShape& shape) const;

 private:
  SiteMatcher matcher_;
  std::vector<std::pair<const Taint*, SiteSet>> hard_taints_;  // With the sites that have each.
};

// What the constraint asks for, as in `kubernetes.io/arch=arm64`. Volumes are named as `shape` names them.
[[nodiscard]] std::string describe(const NodeConstraint& constraint, const PodShape& shape);

// By pool: all of its sites, also those where no type holds the daemons.
[[nodiscard]] std::vector<SiteSet> all_sites_by_pool(const Compiled& compiled);

// One pod of the class on a node of its own.
[[nodiscard]] HostLoad load_alone(const Compiled& compiled, Index pod_class);

// Whether the site's types are special, and are not bought for the class.
[[nodiscard]] inline bool is_unneeded(const Compiled& compiled, Index pod_class, Index site) {
  return compiled.special_sites.has(site) && compiled.classes[pod_class].unneeded.has(site);
}

// The hard rule between pods that refuses the class on a node with this load, if one does.
[[nodiscard]] const Rule* refusing_rule(const PlacementState& state, Index pod_class, Index site,
                                        const HostLoad& load);

// The position among its site's quotas of the first that the offer would exceed, or none.
[[nodiscard]] Index exceeded_quota(const Compiled& compiled, const RemainingLimits& limits, Offer offer);

struct MissedMinValues {
  const MinValues* rule = nullptr;  // Null if none is missed.
  int values = 0;                   // Among the types that hold the pod.
};

// Under the Strict policy, the minValues of the pool that one pod of the class breaks.
[[nodiscard]] MissedMinValues missed_min_values(const PlacementState& state, Index pod_class, Index pool);

}  // namespace nodesmith::solver
