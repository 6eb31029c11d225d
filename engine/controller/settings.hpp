#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "base/time.hpp"
#include "cluster/kinds.hpp"
#include "model/options.hpp"

namespace nodesmith::controller {

enum class PodPlacement : std::uint8_t { kBind, kScheduler };

struct FeatureGates {
  bool reserved_capacity = true;
  bool node_repair = false;
  bool spot_to_spot = false;
  bool node_overlay = false;
  bool static_capacity = false;
  bool capacity_buffer = false;
};

struct Settings {
  SolveOptions solve{.keep_apart = true};  // Its seed also decides the names of claims.
  PodPlacement placement = PodPlacement::kBind;
  FeatureGates gates;
  Duration batch_idle = std::chrono::seconds(1);
  Duration batch_max = std::chrono::seconds(10);
  // How long a Ready node is kept from kube-scheduler while none of its planned pods can be bound.
  Duration hold_timeout = std::chrono::seconds(60);
  // The share of the price of the nodes that it removes, which a consolidation must save.
  double min_saving_percent = 5;
  bool evict_jobs = false;            // Consolidation may evict the pods of running Jobs.
  bool evict_ownerless_pods = false;  // Consolidation may evict pods that nothing will make again.
  bool condition_events = true;
  bool reports = true;  // False: nobody reads metrics or events, so work that serves only them is left out.
  bool polls_machines = true;    // False: no machine comes or goes unless some Node or NodeClaim changes.
  bool default_spreads = false;  // The cache has been given some.
  bool dry_run = false;
  bool imitates_karpenter = false;  // Only like_karpenter() sets it.
};

// The baseline of simulations: first-fit, no binding, and Karpenter's way to consolidate and to drain.
[[nodiscard]] Settings like_karpenter(Settings settings);

// What the cache must be filled with.
[[nodiscard]] std::vector<Kind> kinds_to_watch(const Settings& settings);

}  // namespace nodesmith::controller
