#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/time.hpp"
#include "cluster/kinds.hpp"
#include "controller/policy/policy_options.hpp"
#include "disruption/safeguards.hpp"
#include "model/options.hpp"

namespace nodesmith::controller {

class Context;
class Policy;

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
  bool surge = false;  // For the Deployments that have no annotation::kSurge.
  PolicyOptions policy;
  std::function<std::unique_ptr<Policy>(Context&)> make_policy;  // None: a CostPolicy.
  disruption::Safeguards safeguards;
  bool condition_events = true;
  bool reports = true;  // False: nobody reads metrics or events, so work that serves only them is left out.
  bool polls_machines = true;    // False: no machine comes or goes unless some Node or NodeClaim changes.
  bool default_spreads = false;  // The cache has been given some.
  bool dry_run = false;
  bool ignores_resource_claims = false;
};

// What the cache must be filled with.
[[nodiscard]] std::vector<Kind> kinds_to_watch(const Settings& settings);

}  // namespace nodesmith::controller
