#include <pybind11/native_enum.h>

#include <map>
#include <tuple>
#include <vector>

#include "advice/after.hpp"
#include "advice/cluster_bound.hpp"
#include "advice/screening.hpp"
#include "bindings.hpp"
#include "loader/edits/subjects.hpp"

namespace nodesmith::bindings {
namespace {

using namespace py::literals;
using SubjectName = std::tuple<std::string, std::string, std::string>;  // Kind, namespace and name.

SubjectName name_of_subject(const Workload& subject) {
  return {subject.kind, subject.namespace_name, subject.name};
}

std::vector<Index> plain_indexes(const std::vector<NodeIndex>& nodes) { return {nodes.begin(), nodes.end()}; }

void bind_bills(py::module_& module) {
  using advice::HourlyBill;
  py::class_<HourlyBill>(module, "Bill")
      .def_readonly("nodes", &HourlyBill::nodes)
      .def_readonly("instances", &HourlyBill::instances)
      .def_readonly("estimated", &HourlyBill::estimated)
      .def_readonly("estimated_nodes", &HourlyBill::estimated_nodes)
      .def_readonly("root_disks", &HourlyBill::root_disks)
      .def_readonly("auto_mode_fees", &HourlyBill::auto_mode_fees)
      .def_property_readonly("price_notes", [](const HourlyBill& self) {
        py::list notes;
        for (const std::string& note : self.price_notes) notes.append(lenient(note));
        return notes;
      });
  module.def("bill_after", [](const LoadedProblem& loaded, const disruption::Consolidation* result) {
    static const disruption::Consolidation kNoChange;
    return advice::bill_after(loaded.problem, result != nullptr ? *result : kNoChange);
  });
  def_without_gil(module, "cluster_lower_bound",
                  [](const LoadedProblem& loaded, const disruption::Consolidation& result,
                     const SolveOptions& options, SolveControl& control, disruption::Options moves) {
                    moves.solve = options;
                    moves.solve.control = &control;
                    return advice::cluster_lower_bound(loaded.problem, result, moves);
                  });
}

void bind_candidates(py::module_& module) {
  using advice::LeverCandidate;
  using advice::RequestTargets;
  using advice::Restriction;
  using enum Restriction::Sort;
  py::native_enum<Restriction::Sort>(module, "RestrictionSort", "enum.Enum")
      .value("STRICT_PDB", kStrictPdb)
      .value("UNREADY_PDB", kUnreadyPdb)
      .value("POD_ANNOTATION", kPodAnnotation)
      .value("NODE_ANNOTATION", kNodeAnnotation)
      .value("POOL_POLICY", kPoolPolicy)
      .value("POOL_BUDGET", kPoolBudget)
      .value("GANG_BUDGET", kGangBudget)
      .value("ANTI_AFFINITY", kAntiAffinity)
      .value("SPREAD", kSpread)
      .value("ABOVE_RECOMMENDATION", kAboveRecommendation)
      .value("ABOVE_USE", kAboveUse)
      .finalize();
  py::class_<Restriction>(module, "Restriction")
      .def_readonly("sort", &Restriction::sort)
      .def_property_readonly("subject", [](const Restriction& self) { return name_of_subject(self.subject); })
      .def_readonly("topology_key", &Restriction::topology_key)
      .def_readonly("nodes", &Restriction::nodes);
  py::class_<LeverCandidate>(module, "LeverCandidate")
      .def_readonly("restrictions", &LeverCandidate::restrictions)
      .def_readonly("estimate", &LeverCandidate::estimate)
      .def_property_readonly("nodes", [](const LeverCandidate& self) { return plain_indexes(self.nodes); });
  py::class_<RequestTargets>(module, "RequestTargets")
      .def_property_readonly("containers",
                             [](const RequestTargets& self) {
                               std::map<std::string, std::map<std::string, Amount>> containers;
                               for (const auto& [name, amounts] : self.containers)
                                 containers[name] = {amounts.begin(), amounts.end()};
                               return containers;
                             })
      .def_readonly("is_autoscaled", &RequestTargets::is_autoscaled);
  module.attr("far_above") = advice::kFarAbove;
}

void bind_screening(py::module_& module) {
  using advice::ScreenedCluster;
  py::class_<ScreenedCluster> cluster(module, "ScreenedCluster");
  cluster.def(py::init([](const LoadedProblem& loaded, const disruption::Consolidation& result, int threads) {
    return ScreenedCluster(loaded.problem, result, threads);
  }));
  cluster.def("nodes_of_pool", [](const ScreenedCluster& self, const std::string& name) {
    return plain_indexes(self.nodes_of_pool(name));
  });
  def_without_gil(cluster, "least_cost_in", &ScreenedCluster::least_cost_in);
  def_without_gil(cluster, "screen_guards", advice::screen_guards);
  def_without_gil(cluster, "screen_topology", advice::screen_topology);
  def_without_gil(cluster, "screen_requests", [](const ScreenedCluster& self, const LoadedProblem& loaded) {
    const auto targets = advice::request_targets(loaded, self);
    std::map<SubjectName, advice::RequestTargets> by_name;
    for (const auto& [subject, own] : targets) by_name[name_of_subject(subject)] = own;
    return std::pair(advice::screen_requests(self, targets), std::move(by_name));
  });
}

std::vector<std::vector<std::string>> manifests_by_subject(const std::vector<SubjectName>& names,
                                                           const LoadRequest& request,
                                                           const LoadedProblem& loaded) {
  std::vector<Workload> subjects;
  subjects.reserve(names.size());
  for (const auto& [kind, namespace_name, name] : names) subjects.push_back({kind, namespace_name, name});
  return manifests_of(subjects, request.sources, loaded);
}

}  // namespace

void bind_advising(py::module_& module) {
  bind_bills(module);
  bind_candidates(module);
  bind_screening(module);
  def_without_gil(module, "manifests_of", manifests_by_subject);
  module.def("amount_of", [](const std::string& resource, const std::string& text) {
    const std::optional<Quantity> quantity = Quantity::parse(text);
    return quantity ? std::optional(amount_of(resource, *quantity)) : std::nullopt;
  });
  module.def("format_amount",
             [](const std::string& resource, Amount amount) { return format_amount(resource, amount); });
}

}  // namespace nodesmith::bindings
