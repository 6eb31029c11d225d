#include <algorithm>
#include <utility>

#include "bindings.hpp"
#include "loader/edits/edits.hpp"
#include "loader/load.hpp"
#include "model/scaling.hpp"
#include "report/unplaced.hpp"

namespace nodesmith::bindings {
namespace {

void bind_request(py::module_& module) {
  py::class_<ReadControl>(module, "ReadControl")
      .def(py::init())
      .def("stop", [](ReadControl& self) { self.stop = true; })
      .def_property_readonly("bytes_read", [](const ReadControl& self) { return self.bytes_read.load(); })
      .def_property_readonly("bytes_total", [](const ReadControl& self) { return self.bytes_total.load(); });

  using Text = std::optional<std::string>;
  py::class_<LoadRequest>(module, "LoadRequest")
      .def(py::init())
      .def_readwrite("zones", &LoadRequest::zones)
      .def_readwrite("region", &LoadRequest::region)
      .def("set_price_folder",
           [](LoadRequest& self, std::string path) { self.price_folder = std::move(path); })
      .def("add_price_factor",
           [](LoadRequest& self, const std::string& capacity_type, double factor) {
             self.price_edits.push_back(
                 {{{std::string(label::kCapacityType), Operator::kIn, {capacity_type}}}, factor});
           })
      .def_readwrite("editable", &LoadRequest::editable)
      .def_readwrite("at_peak", &LoadRequest::at_peak)
      .def_readwrite("rolls_out", &LoadRequest::rolls_out)
      .def("add_omitted",
           [](LoadRequest& self, std::string object, std::string reason, std::string digest) {
             self.omitted.push_back({std::move(object), std::move(reason), std::move(digest)});
           })
      .def("add_manifests", [](LoadRequest& self, std::string name,
                               Text text) { self.sources.push_back({std::move(name), std::move(text)}); })
      .def("take_paths",
           [](LoadRequest& self) {
             py::list paths;
             for (const Source& source : self.sources) {
               if (!source.text) paths.append(py::bytes(source.name));
             }
             std::erase_if(self.sources, [](const Source& source) { return !source.text; });
             return paths;
           })
      .def("set_instance_types", [](LoadRequest& self, std::string name,
                                    Text text) { self.instance_types = {std::move(name), std::move(text)}; })
      .def("set_scheduler_config", [](LoadRequest& self, std::string name, Text text) {
        self.scheduler_config = {std::move(name), std::move(text)};
      });
}

auto pending_pod_count(const LoadedProblem& loaded) {
  return std::ranges::count_if(loaded.problem.pods,
                               [](const Pod& pod) { return pod.is_pending() && !pod.buffer; });
}

py::list pool_names(const LoadedProblem& loaded) {
  py::list names;
  for (const NodePool& pool : loaded.problem.pools) names.append(lenient(pool.name));
  return names;
}

py::dict ranges_by_name(const LoadedProblem& loaded) {
  py::dict ranges;
  for (const auto& [workload, least, most] : loaded.ranges)
    ranges[lenient(workload.namespace_name + '/' + workload.name)] = py::make_tuple(least, most);
  return ranges;
}

py::dict daemon_digests(const LoadedProblem& loaded) {
  py::dict digests;
  for (const auto& [name, shape] : loaded.problem.daemons)
    digests[lenient("DaemonSet " + shape.namespace_name + '/' + name)] = demand_digest(shape);
  return digests;
}

void bind_result(py::module_& module) {
  py::class_<Notice>(module, "Notice")
      .def_property_readonly("is_warning",
                             [](const Notice& self) { return self.kind == Notice::Severity::kWarning; })
      .def_property_readonly("message",
                             [](const Notice& self) { return lenient(describe(self.location, self.text)); });

  py::class_<Omission>(module, "Omission")
      .def_property_readonly("object", leniently(&Omission::object))
      .def_property_readonly("reason", leniently(&Omission::reason))
      .def_property_readonly("digest", leniently(&Omission::digest));

  py::class_<LoadedProblem> problem(module, "Problem");
  problem.def_readonly("notices", &LoadedProblem::notices)
      .def_readwrite("load_seconds", &LoadedProblem::load_seconds)
      .def_readonly("omitted", &LoadedProblem::omitted)
      .def_readonly("hooks", &LoadedProblem::hooks)
      .def_property_readonly("assumptions", as_dict(&LoadedProblem::assumptions))
      .def_readonly("object_counts", &LoadedProblem::objects_by_source)
      .def_readonly("has_range", &LoadedProblem::has_range)
      .def_readonly("at_peak", &LoadedProblem::at_peak)
      .def_property_readonly("daemons", daemon_digests)
      .def_property_readonly("ranges", ranges_by_name)
      .def_readonly("pool_manifests", &LoadedProblem::pool_manifests)
      .def_property_readonly("skipped_kinds", as_dict(&LoadedProblem::skipped_kinds))
      .def_property_readonly("node_count",
                             [](const LoadedProblem& self) { return self.problem.nodes.size(); })
      .def_property_readonly("pending_pod_count", pending_pod_count)
      .def_property_readonly("pool_names", pool_names);
  def_without_gil(problem, "with_peak", with_peak);
  def_without_gil(problem, "rolled_out", rolled_out);
  def_without_gil(problem, "scaled", [](LoadedProblem self, double factor) {
    self.problem = scale_pending_pods(std::move(self.problem), factor);
    return self;
  });
}

}  // namespace

void bind_loading(py::module_& module) {
  bind_request(module);
  bind_result(module);
  def_without_gil(module, "load", [](LoadRequest& request, ReadControl& control) {
    request.control = &control;
    return load(request);
  });
}

}  // namespace nodesmith::bindings
