#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "model/pod.hpp"

namespace nodesmith::advice {

// A rule that the cluster's owners have set, and could lift.
struct Restriction {
  enum class Sort : std::uint8_t {
    kStrictPdb,       // It allows no eviction even with every pod Ready.
    kUnreadyPdb,      // It keeps pods that are not Ready.
    kPodAnnotation,   // do-not-disrupt, on a workload's pods or on a bare one.
    kNodeAnnotation,  // do-not-disrupt, on a Node or on all of a NodePool's.
    kPoolPolicy,
    kPoolBudget,
    kGangBudget,  // It lets fewer nodes go at once than a gang has.
    kAntiAffinity,
    kSpread,
    kAboveRecommendation,
    kAboveUse,
  };

  Sort sort = Sort::kStrictPdb;
  Workload subject;  // Any object. The namespace is empty for a kind that has none.
  std::string topology_key;
  int nodes = 0;  // Of the gang.

  auto operator<=>(const Restriction&) const = default;
};

// Restrictions whose lifting, all together, may be worth measuring.
struct LeverCandidate {
  std::vector<Restriction> restrictions;  // Sorted.
  double estimate = 0;                    // Of the hourly saving. It serves only to rank candidates.
  std::vector<NodeIndex> nodes;           // Those that it concerns, in cluster_after().
};

}  // namespace nodesmith::advice
