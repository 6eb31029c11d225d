#include <pybind11/numpy.h>

#include "bindings.hpp"
#include "loader/load.hpp"
#include "solver/manual_placement.hpp"

namespace nodesmith::bindings {
namespace {

using NumberArray = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

template <typename Value>
py::array_t<Value> as_array(const std::vector<Value>& values) {
  return py::array_t<Value>(std::ssize(values), values.data());
}

// A getter of a read-only array on the placement's own memory, which the array keeps alive.
template <typename Arrays, typename Value>
auto viewing(const Arrays& (ManualPlacement::*arrays)() const, std::vector<Value> Arrays::* member) {
  return [=](const py::object& self) {
    const std::vector<Value>& values = (self.cast<const ManualPlacement&>().*arrays)().*member;
    py::array_t<Value> view(std::ssize(values), values.data(), self);
    view.attr("flags").attr("writeable") = false;
    return view;
  };
}

// The pending pods, one class after the other: name, workload, and whether it is a buffer pod.
py::list pod_rows(const ManualPlacement& placement) {
  const Problem& problem = placement.problem();
  py::list rows;
  for (const PodIndex pod : placement.fixed().pods) {
    const Index workload = problem.shape_of(pod).workload;
    rows.append(py::make_tuple(lenient(problem.full_name(pod)),
                               lenient(workload == kNone ? "" : problem.workloads[workload].name),
                               problem.pods[pod].buffer));
  }
  return rows;
}

py::dict label_dict(const Labels& labels) {
  py::dict all;
  for (const auto& [key, value] : labels) all[lenient(key)] = lenient(value);
  return all;
}

py::list node_rows(const ManualPlacement& placement) {
  py::list rows;
  for (const Node& node : placement.problem().nodes)
    rows.append(py::make_tuple(lenient(node.name), label_dict(node.labels), node.price));
  return rows;
}

py::tuple offering_row(const ManualPlacement& placement, std::int64_t offering) {
  const Launch launch = placement.launch_of(offering);
  const NodePool& pool = placement.problem().pools[launch.pool];
  const InstanceType& type = pool.catalog->types[launch.instance_type];
  return py::make_tuple(lenient(pool.name), lenient(type.name), label_dict(launch.labels),
                        quantities_of(type.capacity), quantities_of(type.allocatable));
}

void bind_arrays(py::class_<ManualPlacement>& placement) {
  constexpr auto kFixed = &ManualPlacement::fixed;
  constexpr auto kCurrent = &ManualPlacement::current;
  placement
      .def_property_readonly("resources", [](const ManualPlacement& self) { return self.fixed().resources; })
      .def_property_readonly("requests", viewing(kFixed, &ProblemArrays::requests))
      .def_property_readonly("class_sizes", viewing(kFixed, &ProblemArrays::class_sizes))
      .def_property_readonly("priorities", viewing(kFixed, &ProblemArrays::priorities))
      .def_property_readonly("prices", viewing(kFixed, &ProblemArrays::prices))
      .def_property_readonly("ranks", viewing(kFixed, &ProblemArrays::ranks))
      .def_property_readonly("allocatable", viewing(kFixed, &ProblemArrays::allocatable))
      .def_property_readonly("waiting", viewing(kCurrent, &PlacementArrays::waiting))
      .def_property_readonly("free", viewing(kCurrent, &PlacementArrays::free))
      .def_property_readonly("node_offerings", viewing(kCurrent, &PlacementArrays::offerings))
      .def_property_readonly("pod_counts", viewing(kCurrent, &PlacementArrays::pod_counts))
      .def("allowed", [](const ManualPlacement& self) { return as_array(self.allowed()); })
      .def("free_on_cards",
           [](const ManualPlacement& self, std::int64_t node) { return as_array(self.free_on_cards(node)); })
      .def("pods", pod_rows)
      .def("nodes", node_rows)
      .def("offering", offering_row);
}

void bind_decisions(py::class_<ManualPlacement>& placement) {
  placement.def_property_readonly("hourly_cost", &ManualPlacement::hourly_cost)
      .def("fits",
           [](const ManualPlacement& self, std::int64_t pod_class) { return as_array(self.fits(pod_class)); })
      .def("fits_new", [](const ManualPlacement& self,
                          std::int64_t pod_class) { return as_array(self.fits_new(pod_class)); })
      .def("candidates",
           [](const ManualPlacement& self, std::int64_t pod_class) {
             const auto [nodes, offerings, penalties, crowding, added_prices] = self.candidates(pod_class);
             return py::make_tuple(as_array(nodes), as_array(offerings), as_array(penalties),
                                   as_array(crowding), as_array(added_prices));
           })
      .def("why_not", [](const ManualPlacement& self, std::int64_t pod_class,
                         std::int64_t node) { return lenient(self.why_not(pod_class, node)); })
      .def("open", [](ManualPlacement& self, const Numbers& offerings) { return self.open(offerings); })
      .def("resize", &ManualPlacement::resize)
      .def("place",
           [](ManualPlacement& self, std::int64_t pod_class, std::int64_t node, std::int64_t pods,
              std::int64_t card) {
             self.place(std::array{ManualPlacement::Placing{pod_class, node, pods, card}});
           })
      .def("place_all",
           [](ManualPlacement& self, const NumberArray& columns) {
             const auto cell = columns.unchecked<2>();
             if (cell.shape(0) != 4) throw std::invalid_argument("expected classes, nodes, counts and cards");
             std::vector<ManualPlacement::Placing> placings;
             placings.reserve(cell.shape(1));
             for (py::ssize_t at = 0; at < cell.shape(1); ++at)
               placings.push_back({cell(0, at), cell(1, at), cell(2, at), cell(3, at)});
             self.place(placings);
           })
      .def("undo", &ManualPlacement::undo)
      .def("choose", &ManualPlacement::choose)
      .def("copy", [](const ManualPlacement& self) { return ManualPlacement(self); })
      .def("is_copy_of", [](const ManualPlacement& self,
                            const ManualPlacement& other) { return &self.problem() == &other.problem(); })
      .def("to_plan", &ManualPlacement::to_plan);
}

}  // namespace

// Its methods hold the interpreter's lock, which keeps two threads from changing one placement at once.
void bind_placing(py::module_& module) {
  py::class_<ManualPlacement> placement(module, "ManualPlacement");
  bind_arrays(placement);
  bind_decisions(placement);
  def_without_gil(module, "start_placement", [](const LoadedProblem& loaded, const SolveOptions& options) {
    return ManualPlacement(loaded.problem, options);
  });
}

}  // namespace nodesmith::bindings
