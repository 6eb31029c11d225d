#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "controller/controller.hpp"
#include "providers/kwok/provider.hpp"
#include "simulation/cloud.hpp"
#include "simulation/process.hpp"
#include "simulation/scheduler.hpp"
#include "simulation/virtual_clock.hpp"

namespace nodesmith::simulation {

// A discrete-event simulation of a cluster: models of the API server, the workload controllers, kubelets,
// kube-scheduler and a cloud, under the controller's own reconcilers. One seed gives one history.
class Simulation {
 public:
  using MakeProvider = std::function<std::unique_ptr<Provider>(Cluster&, Clock&)>;
  static constexpr Time kStart = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5);  // A Monday.

  // The cloud sells the catalog for every NodeClass.
  Simulation(std::uint64_t seed, const std::shared_ptr<const Catalog>& catalog,
             const ApiResource& node_class = kwok::kNodeClassResource);

  VirtualClock clock{kStart};
  Random random;
  ApiFaults faults;
  Timings timings;
  ApiServer server;
  Shapes shapes{server.state()};
  Allocations allocations{server.state(), shapes};
  const Component shared{server, clock, random, shapes, allocations, timings};
  Workloads workloads{shared};
  DaemonSets daemon_sets{shared, workloads};
  Kubelets kubelets{shared, daemon_sets};
  Scheduler scheduler{shared};
  SimulatedCloud cloud;

  // As `kubectl apply`: YAML or JSON. Kinds that play no part are skipped. Throws InputError.
  void apply(const std::string& manifests);
  void apply(Field object);

  // Objects that no manifest gives, and that never change. Once, before any other.
  using OtherObjects = std::function<void(Inventory&)>;
  void add_other_objects(const OtherObjects& add) { server.add_other_objects(add); }

  // Starts a controller, in place of any that runs. By default its machines come from `cloud`.
  void start(const controller::Settings& settings, const MakeProvider& make_provider = nullptr,
             Telemetry* telemetry = nullptr);
  void crash() { running_.reset(); }
  // As on SIGTERM.
  void stop();
  [[nodiscard]] bool is_running() const { return running_ != nullptr; }

  void run_for(Duration span) { clock.run_until(clock.now() + span); }
  [[nodiscard]] const Cache& state() const { return server.state(); }

 private:
  struct RunningController {
    std::unique_ptr<Process> process;
    std::unique_ptr<Provider> provider;
    std::unique_ptr<controller::Controller> controller;
  };

  Telemetry unheard_;
  std::unique_ptr<RunningController> running_;
};

}  // namespace nodesmith::simulation
