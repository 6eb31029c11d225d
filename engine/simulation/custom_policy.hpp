#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/state/context.hpp"
#include "simulation/node_selection.hpp"
#include "solver/manual_placement.hpp"

namespace nodesmith::simulation {

// The decisions that a user's policy takes over. Where a function is unset or gives none, ours decides.
struct PolicyHooks {
  // `waited` is by class: the seconds for which its oldest pod has been there.
  using Placing = std::function<std::optional<Plan>(ManualPlacement, std::vector<double> waited, Time)>;
  using Choosing =
      std::function<std::optional<std::vector<std::string>>(std::shared_ptr<NodeSelection>, Time)>;

  Placing provision;
  Placing schedule;
  Choosing consolidate;
  Choosing steer;
};

// `hooks` must outlive it, and may change. For `period`, see Pacing.
[[nodiscard]] std::unique_ptr<controller::Policy> make_custom_policy(controller::Context& context,
                                                                     const PolicyHooks& hooks,
                                                                     Duration period);

// Asks the hook about the pending pods of `problem`, which is the snapshot's or made from it.
[[nodiscard]] std::optional<Plan> ask_for_plan(const PolicyHooks::Placing& hook, const Snapshot& snapshot,
                                               Problem problem, SolveOptions options, Shortcuts shortcuts,
                                               Time now);

}  // namespace nodesmith::simulation
