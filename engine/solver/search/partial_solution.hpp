#pragma once

#include <vector>

#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// Pods of one class whose domains are settled. Any node at these sites will do for them, as far as the rules
// between nodes go, so they can be packed with no regard to those rules.
struct Lot {
  Index pod_class = kNone;
  SiteSet sites;
};

// A step whose pods have a host, or else belong to a lot.
struct Booking {
  Index pod_class = kNone;
  Index host = kNone;
  Index lot = kNone;
  int pods = 0;
};

// An order of placing pods, in which some do not have their nodes yet.
struct Draft {
  Cluster cluster;  // With the lots' pods reserved.
  std::vector<Lot> lots;
  std::vector<Booking> bookings;

  explicit Draft(Cluster start) : cluster(std::move(start)) {
    for (const auto& [pod_class, host, pods] : cluster.steps())
      bookings.push_back({pod_class, host, kNone, pods});
  }
};

}  // namespace nodesmith::solver
