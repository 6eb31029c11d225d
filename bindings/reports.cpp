#include "bindings.hpp"
#include "loader/load.hpp"
#include "report/fleet.hpp"
#include "report/plan_document.hpp"
#include "report/price_basis.hpp"
#include "report/summary.hpp"
#include "report/unplaced.hpp"

namespace nodesmith::bindings {
namespace {

using namespace py::literals;

void bind_totals(py::module_& module) {
  py::class_<Totals>(module, "Totals")
      .def_readonly("new_nodes", &Totals::new_nodes)
      .def_readonly("pods_on_new_nodes", &Totals::pods_on_new_nodes)
      .def_readonly("existing_nodes", &Totals::existing_nodes)
      .def_readonly("pods_on_existing_nodes", &Totals::pods_on_existing_nodes)
      .def_readonly("unschedulable", &Totals::unschedulable)
      .def_readonly("buffers_placed", &Totals::buffers_placed)
      .def_readonly("buffers_unplaced", &Totals::buffers_unplaced)
      .def_readonly("hourly_cost", &Totals::hourly_cost)
      .def_readonly("lower_bound", &Totals::lower_bound)
      .def_readonly("node_cost", &Totals::node_cost);
  py::class_<CostRange>(module, "CostRange").def(py::init<double, double>(), "least"_a, "most"_a);
  py::class_<Comparison>(module, "Comparison")
      .def(py::init<Totals, Totals>(), "cheapest"_a, "first_fit"_a)
      .def_readonly("cheapest", &Comparison::cheapest)
      .def_readonly("first_fit", &Comparison::first_fit)
      .def_property_readonly("hourly_saving", &Comparison::hourly_saving)
      .def_property_readonly("saving_percent", &Comparison::saving_percent);
  module.def("totals_of",
             [](const LoadedProblem& loaded, const Plan& plan) { return totals_of(loaded.problem, plan); });
}

void bind_summary(py::module_& module) {
  py::class_<NodeGroup>(module, "NodeGroup")
      .def_property_readonly("pool", leniently(&NodeGroup::pool))
      .def_property_readonly("instance_type", leniently(&NodeGroup::instance_type))
      .def_property_readonly("zone", leniently(&NodeGroup::zone))
      .def_property_readonly("capacity_type", leniently(&NodeGroup::capacity_type))
      .def_readonly("nodes", &NodeGroup::nodes)
      .def_readonly("pods", &NodeGroup::pods)
      .def_readonly("hourly_cost", &NodeGroup::hourly_cost)
      .def_readonly("price_is_estimate", &NodeGroup::price_is_estimate)
      .def_property_readonly("usage", as_dict(&NodeGroup::usage));
  py::class_<ReasonGroup>(module, "ReasonGroup")
      .def_property_readonly("reason", leniently(&ReasonGroup::reason))
      .def_readonly("buffers", &ReasonGroup::buffers)
      .def_readonly("count", &ReasonGroup::count)
      .def_readonly("examples", &ReasonGroup::examples);
  py::class_<Summary>(module, "Summary")
      .def_readonly("totals", &Summary::totals)
      .def_readonly("groups", &Summary::groups)
      .def_property_readonly("usage", as_dict(&Summary::usage))
      .def_readonly("reasons", &Summary::reasons)
      .def_readonly("replicated_workloads", &Summary::replicated_workloads)
      .def_readonly("workloads_on_one_node", &Summary::workloads_on_one_node)
      .def_readonly("workloads_in_one_zone", &Summary::workloads_in_one_zone);
  module.def("summarize",
             [](const LoadedProblem& loaded, const Plan& plan) { return summarize(loaded.problem, plan); });
}

// As plain tuples, since Python reads every field of every node.
py::tuple fleet_rows(const LoadedProblem& loaded, const Plan* plan) {
  const Plan nothing;
  const FleetReport fleet = fleet_of(loaded.problem, plan != nullptr ? *plan : nothing);
  const auto amounts = [](const Size& size) {
    return py::make_tuple(size.cpus, size.gibibytes, size.accelerators);
  };
  py::list workloads;
  for (const Workload& workload : fleet.workloads)
    workloads.append(
        py::make_tuple(lenient(workload.namespace_name), lenient(workload.name), lenient(workload.kind)));
  py::list nodes;
  for (const FleetNode& node : fleet.nodes) {
    py::list shares;
    for (const auto& [workload, pods, share] : node.shares)
      shares.append(py::make_tuple(workload, pods, share));
    nodes.append(
        py::make_tuple(py::make_tuple(lenient(node.name), lenient(node.pool), lenient(node.instance_type),
                                      lenient(node.zone), lenient(node.capacity_type), node.is_new,
                                      node.price, node.price_is_estimate, node.pods),
                       amounts(node.allocatable), amounts(node.requested), shares,
                       py::make_tuple(lenient(node.gpu.name), node.gpu.memory_mib)));
  }
  return py::make_tuple(workloads, nodes);
}

py::list unplaced_rows(const LoadedProblem& loaded, const Plan& plan) {
  py::list rows;
  for (const auto& [workload, digest] : unplaced_pods(loaded.problem, plan))
    rows.append(py::make_tuple(lenient(workload.namespace_name), lenient(workload.name),
                               lenient(workload.kind), digest));
  return rows;
}

py::dict price_notes_by_pool(const LoadedProblem& loaded) {
  py::dict notes;
  for (const NodePool& pool : loaded.problem.pools)
    notes[lenient(pool.name)] = lenient(pool.catalog->price_note);
  for (const Node& node : loaded.problem.nodes) {
    if (!node.price_note.empty() && !notes.contains(lenient(node.pool)))
      notes[lenient(node.pool)] = lenient(node.price_note);
  }
  return notes;
}

py::tuple price_basis_row(const LoadedProblem& loaded, const Plan& plan, bool of_running_nodes) {
  const PriceBasis basis = price_basis_of(loaded.problem, plan, of_running_nodes);
  py::list notes;
  for (const std::string& note : basis.notes) notes.append(lenient(note));
  return py::make_tuple(notes, basis.estimated_cost, basis.root_disk_cost, basis.nodes_without_disk_price,
                        basis.auto_mode_fee);
}

void write_document(const LoadedProblem& loaded, const Plan& plan, const py::function& write, bool yaml,
                    bool with_order, std::optional<Comparison> comparison, std::optional<CostRange> range) {
  const DocumentOptions options{yaml ? Syntax::kYaml : Syntax::kJson,
                                with_order,
                                loaded.load_seconds,
                                comparison,
                                loaded.omitted,
                                range};
  write_plan(loaded.problem, plan, options, to_python(write));
}

}  // namespace

void bind_reports(py::module_& module) {
  bind_totals(module);
  bind_summary(module);
  module.def("fleet_of", fleet_rows);
  module.def("unschedulable_of", unplaced_rows);
  module.def("price_basis_of", price_basis_row);
  module.def("price_notes", price_notes_by_pool);
  module.def("write_plan", write_document, "problem"_a, "plan"_a, "write"_a, py::kw_only(), "yaml"_a,
             "with_order"_a, "comparison"_a, "range"_a = py::none());
}

}  // namespace nodesmith::bindings
