#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "model/problem.hpp"

// The exhaustive solver. It states the rules a third time, apart from both the solver and the verifier, for
// small problems only.
namespace nodesmith::testing::oracle {

struct Resident {
  const PodShape* shape = nullptr;
  bool terminating = false;
};

// An existing node, or one exact kind of node that may be launched any number of times.
struct Site {
  Launch launch;  // Its pool is kNone on an existing node.
  std::string name;
  Labels labels;
  std::span<const Taint> taints;
  bool deleting = false;
  Resources available;  // Less the residents, and the daemons to come. May be negative.
  std::vector<HostPort> taken_ports;
  SortedMap<Amount> attach_limits;
  std::vector<Resident> residents;  // Running pods, or a new node's daemon pods.

  [[nodiscard]] bool is_new() const { return launch.pool != kNone; }
  [[nodiscard]] bool is_reserved() const {
    return labels.get(label::kCapacityType) == capacity_type::kReserved;
  }
};

// The existing nodes, in order, and then every launch of a dynamic pool. An open label takes each value that
// a pod or a daemon names and one more, so it must not be a topology key.
[[nodiscard]] std::vector<Site> all_sites(const Problem& problem);

[[nodiscard]] Site site_of(const Problem& problem, const Launch& launch);

// Taints, node selection, resources and host ports.
[[nodiscard]] bool can_run(const Site& site, std::span<const PodShape* const> pods);

// Whether an anti-affinity stands between one of the pods and one of the site's residents.
[[nodiscard]] bool repels_any(const Site& site, std::span<const PodShape* const> pods);

// Whether the limits and the reservation leave enough for one such launch before any plan.
[[nodiscard]] bool is_affordable(const Problem& problem, const Launch& launch);

// Reachability and attach limits.
[[nodiscard]] bool can_mount(const Site& site, std::span<const PodShape* const> pods);

}  // namespace nodesmith::testing::oracle
