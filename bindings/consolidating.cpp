#include <chrono>

#include "bindings.hpp"
#include "disruption/consolidate.hpp"
#include "loader/edits/state_writer.hpp"
#include "loader/load.hpp"
#include "report/plan_document.hpp"

namespace nodesmith::bindings {
namespace {

using namespace py::literals;
using disruption::Consolidation;

// Less the options of the solver.
disruption::Options move_options(double min_saving_percent, bool spot_to_spot,
                                 std::optional<std::int64_t> max_evictions, double now, bool evict_jobs,
                                 bool evict_ownerless_pods) {
  return {.now = Time(std::chrono::round<Duration>(std::chrono::duration<double>(now))),
          .min_saving_percent = min_saving_percent,
          .spot_to_spot = spot_to_spot,
          .max_evictions = max_evictions,
          .evict_jobs = evict_jobs,
          .evict_ownerless_pods = evict_ownerless_pods};
}

Consolidation consolidate(const LoadedProblem& loaded, const SolveOptions& options, SolveControl& control,
                          disruption::Options moves, bool with_bound) {
  moves.solve = options;
  moves.solve.control = &control;
  return disruption::consolidate(loaded.problem, moves, with_bound);
}

void write_consolidation_document(const LoadedProblem& loaded, const Consolidation& result,
                                  const py::function& write, bool yaml, bool with_order,
                                  std::optional<CostRange> range) {
  const DocumentOptions options{yaml ? Syntax::kYaml : Syntax::kJson,
                                with_order,
                                loaded.load_seconds,
                                std::nullopt,
                                loaded.omitted,
                                range};
  write_consolidation(loaded.problem, result, options, to_python(write));
}

}  // namespace

void bind_consolidating(py::module_& module) {
  py::class_<Consolidation>(module, "Consolidation")
      .def_readonly("plan", &Consolidation::plan)
      .def_readonly("notices", &Consolidation::notices);
  py::class_<disruption::Options>(module, "MoveOptions")
      .def(py::init(&move_options), py::kw_only(), "min_saving_percent"_a, "spot_to_spot"_a,
           "max_evictions"_a, "now"_a, "evict_jobs"_a, "evict_ownerless_pods"_a);
  def_without_gil(module, "consolidate", consolidate, "problem"_a, "options"_a, "control"_a, "moves"_a,
                  py::kw_only(), "with_bound"_a = true);
  module.def("write_consolidation", write_consolidation_document, "problem"_a, "result"_a, "write"_a,
             py::kw_only(), "yaml"_a, "with_order"_a, "range"_a = py::none());
  module.def("write_state", [](const LoadRequest& request, const LoadedProblem& loaded,
                               const Consolidation& result, const py::function& write) {
    write_state(request.sources, loaded, result.plan, result.removed, to_python(write));
  });
  def_without_gil(module, "without_removed_nodes", [](LoadedProblem loaded, const Consolidation& result) {
    loaded.problem = disruption::without_nodes(std::move(loaded.problem), result.removed);
    return loaded;
  });
}

}  // namespace nodesmith::bindings
