#include <pybind11/native_enum.h>

#include "assignment/assignment.hpp"
#include "bindings.hpp"
#include "loader/load.hpp"
#include "loader/offerings.hpp"
#include "report/pod_lookup.hpp"
#include "solver/explain.hpp"
#include "solver/solve.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::bindings {
namespace {

void bind_options(py::module_& module) {
  py::native_enum<Strategy>(module, "Strategy", "enum.Enum")
      .value("CHEAPEST", Strategy::kCheapest)
      .value("FIRST_FIT", Strategy::kFirstFit)
      .finalize();
  py::native_enum<PreferencePolicy>(module, "PreferencePolicy", "enum.Enum")
      .value("RESPECT", PreferencePolicy::kRespect)
      .value("IGNORE", PreferencePolicy::kIgnore)
      .finalize();
  py::native_enum<MinValuesPolicy>(module, "MinValuesPolicy", "enum.Enum")
      .value("STRICT", MinValuesPolicy::kStrict)
      .value("BEST_EFFORT", MinValuesPolicy::kBestEffort)
      .finalize();

  py::class_<SolveOptions>(module, "SolveOptions")
      .def(py::init())
      .def_readwrite("strategy", &SolveOptions::strategy)
      .def_readwrite("preference_policy", &SolveOptions::preference_policy)
      .def_readwrite("min_values_policy", &SolveOptions::min_values_policy)
      .def_readwrite("threads", &SolveOptions::threads)
      .def_readwrite("seed", &SolveOptions::seed)
      .def_readwrite("time_limit_seconds", &SolveOptions::time_limit_seconds)
      .def_readwrite("keep_apart", &SolveOptions::keep_apart)
      .def_readwrite("headroom_percent", &SolveOptions::headroom_percent)
      .def_readwrite("node_cost", &SolveOptions::node_cost)
      .def_readwrite("with_order", &SolveOptions::with_order);

  py::class_<SolveControl>(module, "SolveControl")
      .def(py::init())
      .def("stop", [](SolveControl& self) { self.stop = true; })
      .def_property_readonly(
          "has_plan", [](const SolveControl& self) { return self.phase >= SolveControl::Phase::kImproving; })
      .def_property_readonly("pods_placed", [](const SolveControl& self) { return self.pods_placed.load(); })
      .def_property_readonly("best_cost", [](const SolveControl& self) { return self.best_cost.load(); });
}

void bind_explanation(py::module_& module) {
  py::class_<Funnel::Step>(module, "FunnelStep")
      .def_property_readonly("rule", leniently(&Funnel::Step::rule))
      .def_readonly("removed", &Funnel::Step::removed);
  py::class_<Funnel>(module, "Funnel")
      .def_readonly("total", &Funnel::total)
      .def_readonly("steps", &Funnel::steps)
      .def_readonly("left", &Funnel::left);
  py::class_<PoolExplanation>(module, "PoolExplanation")
      .def_readonly("pool", &PoolExplanation::pool)
      .def_readonly("offerings", &PoolExplanation::offerings)
      .def_property_readonly("cheapest_type", leniently(&PoolExplanation::cheapest_type))
      .def_readonly("cheapest_price", &PoolExplanation::cheapest_price);
  py::class_<Explanation>(module, "Explanation")
      .def_property_readonly("node", leniently(&Explanation::node))
      .def_property_readonly("reason", leniently(&Explanation::reason))
      .def_readonly("pools", &Explanation::pools)
      .def_readonly("existing_nodes", &Explanation::existing_nodes);
}

}  // namespace

void bind_solving(py::module_& module) {
  bind_options(module);
  bind_explanation(module);
  py::class_<Plan>(module, "Plan")
      .def_readwrite("solve_seconds", &Plan::solve_seconds)
      .def_readonly("interrupted", &Plan::interrupted)
      .def_readwrite("lower_bound", &Plan::lower_bound)
      .def_readwrite("strategy_name", &Plan::strategy_name)
      .def_property_readonly("objective",
                             [](const Plan& self) {
                               return self.objective ? std::optional(std::pair(self.objective->value,
                                                                               self.objective->lower_bound))
                                                     : std::nullopt;
                             })
      .def_property_readonly("faults", [](const Plan& self) {
        py::list faults;
        for (const std::string& fault : self.faults) faults.append(lenient(fault));
        return faults;
      });

  def_without_gil(module, "solve",
                  [](const LoadedProblem& loaded, SolveOptions options, SolveControl& control) {
                    options.control = &control;
                    return solve(loaded.problem, options);
                  });
  def_without_gil(
      module, "improve",
      [](const LoadedProblem& loaded, SolveOptions options, SolveControl& control, const Plan& start) {
        options.control = &control;
        return improve(loaded.problem, options, start);
      });
  def_without_gil(module, "lower_bound_for",
                  [](const LoadedProblem& loaded, const SolveOptions& options, const Plan& plan) {
                    return lower_bound_for(loaded.problem, options, plan);
                  });
  def_without_gil(module, "read_assignment",
                  [](const LoadedProblem& loaded, const SolveOptions& options, std::string name,
                     std::optional<std::string> text) {
                    return read_assignment(loaded.problem, {std::move(name), std::move(text)}, options);
                  });
  def_without_gil(module, "with_added_costs",
                  [](LoadedProblem loaded, const std::vector<std::vector<double>>& costs) {
                    loaded.problem = with_added_costs(std::move(loaded.problem), costs);
                    return loaded;
                  });
  module.def("restore_prices",
             [](const LoadedProblem& loaded, Plan& plan) { restore_prices(loaded.problem, plan); });
  def_without_gil(module, "find_violations",
                  [](const LoadedProblem& loaded, const Plan& plan, const SolveOptions& options) {
                    return find_violations(loaded.problem, plan, options);
                  });
  def_without_gil(module, "explain",
                  [](const LoadedProblem& loaded, const Plan& plan, SolveOptions options,
                     SolveControl& control, const std::string& name) {
                    options.control = &control;
                    const PodIndex pod = find_pod(loaded.problem, plan, name);
                    return std::pair(loaded.problem.full_name(pod),
                                     explain(loaded.problem, options, plan, pod));
                  });
}

}  // namespace nodesmith::bindings
