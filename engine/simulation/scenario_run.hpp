#pragma once

#include <memory>
#include <span>
#include <string>

#include "model/options.hpp"
#include "model/problem.hpp"
#include "simulation/custom_policy.hpp"
#include "simulation/history.hpp"
#include "simulation/scenario.hpp"

namespace nodesmith::simulation {

// Runs the controller on the problem's cluster while the scenario happens to it. Where it pauses makes no
// difference to what happens. It is of no more use once a method has thrown.
class ScenarioRun {
 public:
  // `pool_manifests` has the JSON of each pool. For `period`, see Pacing. Throws InputError for a scenario
  // that cannot be played.
  ScenarioRun(Problem problem, std::span<const std::string> pool_manifests, Scenario scenario,
              const SolveOptions& options, Duration period = {});
  ScenarioRun(const ScenarioRun&) = delete;
  ScenarioRun& operator=(const ScenarioRun&) = delete;
  ~ScenarioRun();

  // From now on. The Karpenter-like policy has no hook but `schedule`.
  void set_hooks(PolicyHooks hooks);
  // Or until it is over, if that is earlier.
  void run_until(double seconds, SimulationControl& control);
  [[nodiscard]] bool is_over() const;
  [[nodiscard]] Observation observe() const;
  // The nodes and the pending pods, as kube-scheduler sees them.
  [[nodiscard]] Problem cluster() const;
  // Runs to the end. Only once.
  [[nodiscard]] History finish(SimulationControl& control);

 private:
  class Player;
  std::unique_ptr<Player> player_;
};

[[nodiscard]] inline History run_scenario(const Problem& problem, std::span<const std::string> pool_manifests,
                                          const Scenario& scenario, const SolveOptions& options,
                                          SimulationControl& control) {
  return ScenarioRun(problem, pool_manifests, scenario, options).finish(control);
}

}  // namespace nodesmith::simulation
