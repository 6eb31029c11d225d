#include "bindings.hpp"
#include "loader/load.hpp"
#include "simulation/scenario_run.hpp"
#include "simulation/staging.hpp"

namespace nodesmith::bindings {
namespace {

using namespace py::literals;
using simulation::Scenario;
using simulation::SimulationControl;
using Pairs = std::map<std::string, std::string>;

SortedMap<std::string> sorted(const Pairs& pairs) {
  SortedMap<std::string> map;
  for (const auto& [key, value] : pairs) map[key] = value;
  return map;
}

void bind_policy_options(py::module_& module) {
  using controller::PolicyOptions;
  py::class_<PolicyOptions>(module, "PolicyOptions")
      .def(py::init())
      .def_readwrite("min_saving_percent", &PolicyOptions::min_saving_percent)
      .def_property(
          "eviction_cost_seconds", [](const PolicyOptions& self) { return in_seconds(self.eviction_cost); },
          [](PolicyOptions& self, double seconds) {
            self.eviction_cost = std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
          })
      .def_readwrite("steering", &PolicyOptions::steering)
      .def_readwrite("evict_jobs", &PolicyOptions::evict_jobs)
      .def_readwrite("evict_ownerless_pods", &PolicyOptions::evict_ownerless_pods);
}

void bind_scenario(py::module_& module) {
  py::class_<Scenario>(module, "Scenario")
      .def(py::init())
      .def_readwrite("duration", &Scenario::duration)
      .def_readwrite("seed", &Scenario::seed)
      .def_readwrite("sample_seconds", &Scenario::sample_seconds)
      .def_readwrite("karpenter_like", &Scenario::karpenter_like)
      .def_readwrite("bind", &Scenario::bind)
      .def_readwrite("policy", &Scenario::policy)
      .def_readwrite("spot_to_spot", &Scenario::spot_to_spot)
      .def_readwrite("boot_least", &Scenario::boot_least)
      .def_readwrite("boot_most", &Scenario::boot_most)
      .def_readwrite("interruptions_per_hour", &Scenario::interruptions_per_hour)
      .def("scale", [](Scenario& self, double seconds, const std::string& workload,
                       std::int64_t replicas) { self.scalings.push_back({seconds, workload, replicas}); })
      .def("add_pod",
           [](Scenario& self, double arrives, std::optional<double> departs, const std::string& name,
              const std::string& like, const Pairs& requests) {
             self.visits.push_back({arrives, departs, name, like, sorted(requests)});
           })
      .def("add_shortage",
           [](Scenario& self, double start, double end, const Pairs& labels) {
             self.shortages.push_back({start, end, sorted(labels)});
           })
      .def("change_prices", [](Scenario& self, double seconds, const Pairs& labels, double factor) {
        self.price_changes.push_back({seconds, sorted(labels), factor});
      });
}

}  // namespace

void bind_simulating(py::module_& module) {
  bind_policy_options(module);
  bind_scenario(module);
  py::class_<SimulationControl>(module, "SimulationControl")
      .def(py::init())
      .def("stop", [](SimulationControl& self) { self.stop = true; })
      .def_property_readonly("seconds_done",
                             [](const SimulationControl& self) { return self.seconds_done.load(); });
  module.def("simulated_workloads", [](const LoadedProblem& loaded) {
    py::list workloads;
    for (const auto& [key, workload] : simulation::scalable_workloads(loaded.problem))
      workloads.append(py::make_tuple(lenient(key), workload.replicas));
    return workloads;
  });
  def_without_gil(module, "simulate",
                  [](const LoadedProblem& loaded, const Scenario& scenario, const SolveOptions& options,
                     SimulationControl& control) {
                    return to_json(simulation::run_scenario(loaded.problem, loaded.pool_manifests, scenario,
                                                            options, control));
                  });
}

}  // namespace nodesmith::bindings
