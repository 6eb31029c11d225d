#include "bindings.hpp"
#include "loader/load.hpp"
#include "simulation/scenario_run.hpp"
#include "simulation/simulation.hpp"
#include "simulation/staging.hpp"

namespace nodesmith::bindings {
namespace {

using namespace py::literals;
using simulation::NodeSelection;
using simulation::PolicyHooks;
using simulation::Scenario;
using simulation::ScenarioRun;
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
      .def_readwrite("waits_for_jobs", &Scenario::waits_for_jobs)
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
              const std::string& like, const Pairs& requests, std::optional<double> run_time, bool resumes) {
             self.visits.push_back({arrives, departs, name, like, sorted(requests), run_time, resumes});
           })
      .def("add_shortage",
           [](Scenario& self, double start, double end, const Pairs& labels) {
             self.shortages.push_back({start, end, sorted(labels)});
           })
      .def("change_prices", [](Scenario& self, double seconds, const Pairs& labels, double factor) {
        self.price_changes.push_back({seconds, sorted(labels), factor});
      });
}

double seconds_at(Time time) { return in_seconds(time - simulation::Simulation::kStart); }

// In both, the function gives None to leave the decision to us. The hooks are copied and destroyed only with
// the interpreter's lock held.
PolicyHooks::Placing placing_hook(std::optional<py::function> given) {
  if (!given) return nullptr;
  return
      [function = std::move(*given)](ManualPlacement placement, const std::vector<double>& waited, Time now) {
        const py::gil_scoped_acquire lock;
        return function(std::move(placement), waited, seconds_at(now)).cast<std::optional<Plan>>();
      };
}

PolicyHooks::Choosing choosing_hook(std::optional<py::function> given) {
  if (!given) return nullptr;
  return [function = std::move(*given)](const std::shared_ptr<NodeSelection>& selection, Time now) {
    const py::gil_scoped_acquire lock;
    return function(selection, seconds_at(now)).cast<std::optional<std::vector<std::string>>>();
  };
}

void bind_node_selection(py::module_& module) {
  py::class_<NodeSelection, std::shared_ptr<NodeSelection>>(module, "NodeSelection")
      .def("nodes",
           [](const NodeSelection& self) {
             py::list rows;
             const auto sizes = [](const Size& size) {
               return py::make_tuple(size.cpus, size.gibibytes, size.accelerators);
             };
             for (const auto& [name, labels, price, age, pods, requested, allocatable, blocker] :
                  self.nodes()) {
               rows.append(py::make_tuple(lenient(name), Pairs(labels.begin(), labels.end()), price, age,
                                          pods, sizes(requested), sizes(allocatable), lenient(blocker)));
             }
             return rows;
           })
      .def("try_removing", [](NodeSelection& self, const std::vector<std::string>& names) {
        const disruption::SimulatedMove outcome = self.try_removing(names);
        std::vector<std::string> types;
        types.reserve(outcome.move.plan.new_nodes.size());
        for (const NewNode& node : outcome.move.plan.new_nodes)
          types.push_back(node.launch->labels.get(label::kInstanceType));
        return py::make_tuple(types, outcome.move.saving, outcome.move.plan.placement_order.size(),
                              lenient(describe(outcome.why_not)));
      });
}

void bind_run(py::module_& module) {
  using Hook = std::optional<py::function>;
  py::class_<ScenarioRun> run(module, "ScenarioRun");
  run.def("set_hooks",
          [](ScenarioRun& self, Hook provision, Hook schedule, Hook consolidate, Hook steer) {
            self.set_hooks({placing_hook(std::move(provision)), placing_hook(std::move(schedule)),
                            choosing_hook(std::move(consolidate)), choosing_hook(std::move(steer))});
          })
      .def_property_readonly("is_over", &ScenarioRun::is_over)
      .def("observe",
           [](const ScenarioRun& self) {
             const auto [seconds, levels, total_cost, pending_pod_seconds, evictions, completed_jobs] =
                 self.observe();
             return py::make_tuple(seconds, levels.hourly_cost, std::llround(levels.nodes),
                                   std::llround(levels.pods), std::llround(levels.pending_pods),
                                   levels.cpu_utilisation, levels.memory_utilisation, total_cost,
                                   pending_pod_seconds, evictions, completed_jobs);
           })
      .def("cluster",
           [](const ScenarioRun& self) { return ManualPlacement(self.cluster(), {.threads = 1}); });
  def_without_gil(run, "run_until", &ScenarioRun::run_until);
  def_without_gil(run, "finish", [](ScenarioRun& self, SimulationControl& control) {
    const simulation::History history = self.finish(control);
    return std::pair(to_json(history), rows_to_json(history));
  });
  def_without_gil(
      module, "start_scenario",
      [](const LoadedProblem& loaded, const Scenario& scenario, const SolveOptions& options, double period) {
        return std::make_unique<ScenarioRun>(
            loaded.problem, loaded.pool_manifests, scenario, options,
            std::chrono::round<Duration>(std::chrono::duration<double>(period)));
      });
}

}  // namespace

void bind_simulating(py::module_& module) {
  bind_policy_options(module);
  bind_scenario(module);
  py::class_<SimulationControl>(module, "SimulationControl")
      .def(py::init())
      .def("stop", [](SimulationControl& self) { self.stop = true; })
      .def("poll_with",
           [](SimulationControl& self, py::function poll) {
             self.poll = [&self, poll = std::move(poll)] {
               const py::gil_scoped_acquire lock;
               poll(self.seconds_done.load());
             };
           })
      .def_property_readonly("seconds_done",
                             [](const SimulationControl& self) { return self.seconds_done.load(); });
  module.def("simulated_workloads", [](const LoadedProblem& loaded) {
    py::list workloads;
    for (const auto& [key, workload] : simulation::scalable_workloads(loaded.problem))
      workloads.append(
          py::make_tuple(lenient(key), workload.replicas, workload.gang_size, lenient(workload.gang_owner)));
    return workloads;
  });
  bind_node_selection(module);
  bind_run(module);
}

}  // namespace nodesmith::bindings
