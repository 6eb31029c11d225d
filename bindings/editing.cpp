#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "bindings.hpp"
#include "document/files.hpp"
#include "loader/edits/edits.hpp"
#include "loader/offerings.hpp"

namespace nodesmith::bindings {
namespace {

using Strings = std::vector<std::string>;
using WorkloadName = std::tuple<std::string, std::string, std::string>;  // Kind, namespace and name.

Workload workload_of(const WorkloadName& name) {
  return {std::get<0>(name), std::get<1>(name), std::get<2>(name)};
}

void bind_edits(py::module_& module) {
  module.def("replicas_of", [](const LoadedProblem& loaded) {
    py::dict all;
    for (const auto& [workload, replicas] : replicas_of(loaded))
      all[py::make_tuple(workload.kind, workload.namespace_name, workload.name)] = replicas;
    return all;
  });
  def_without_gil(module, "with_replicas",
                  [](const LoadedProblem& loaded, const std::map<WorkloadName, std::int64_t>& counts) {
                    Replicas replicas;
                    for (const auto& [name, count] : counts) replicas[workload_of(name)] = count;
                    return with_replicas(loaded, replicas);
                  });
  def_without_gil(module, "with_ratio",
                  [](const LoadedProblem& loaded, const std::string& annotation,
                     const std::optional<WorkloadName>& name) {
                    return with_ratio(loaded, annotation,
                                      name ? std::optional(workload_of(*name)) : std::nullopt);
                  });
  def_without_gil(module, "with_objects", [](const LoadedProblem& loaded, const LoadRequest& objects) {
    return with_objects(loaded, objects.sources);
  });
  def_without_gil(module, "with_pools",
                  [](const LoadedProblem& loaded, const LoadRequest& pools, const Strings& removed) {
                    return with_pools(loaded, pools.sources, removed);
                  });
  def_without_gil(module, "without_zone",
                  [](const LoadedProblem& loaded, const std::string& zone, const LoadRequest& pools) {
                    return without_zone(loaded, zone, pools.sources);
                  });
  def_without_gil(module, "with_prices",
                  [](const LoadedProblem& loaded, const Requirements& offerings, double value,
                     bool is_factor) { return with_prices(loaded, {offerings, value, is_factor}); });
  module.def("suggestion",
             [](const std::string& word, const Strings& known) { return suggestion(word, known); });
  module.def("files_at", [](const std::string& path) {
    py::list paths;
    for (const InputFile& file : files_at(path)) paths.append(py::bytes(file.path));
    return paths;
  });
}

void bind_node_groups(py::module_& module) {
  py::class_<GroupPool>(module, "GroupPool")
      .def_readonly("name", &GroupPool::name)
      .def_readonly("groups", &GroupPool::groups)
      .def_readonly("manifests", &GroupPool::manifests)
      .def_readonly("is_refused", &GroupPool::is_refused);
  py::class_<GroupPools>(module, "GroupPools")
      .def_readonly("pools", &GroupPools::pools)
      .def_readonly("notes", &GroupPools::notes);
  def_without_gil(module, "with_use_counted", with_use_counted);
  def_without_gil(module, "infer_group_pools", infer_group_pools);
  def_without_gil(module, "with_group_pools",
                  [](const LoadedProblem& loaded, const std::vector<GroupPool>& pools) {
                    return with_group_pools(loaded, pools);
                  });
  def_without_gil(module, "with_groups_replaced",
                  [](const LoadedProblem& loaded, const std::vector<GroupPool>& pools) {
                    return with_groups_replaced(loaded, pools);
                  });
}

py::list expressions_of(const Requirements& requirements) {
  py::list all;
  for (const auto& [key, values] : requirements) {
    for (const Requirement& part : values.expressions(key))
      all.append(py::make_tuple(part.key, name_of(part.op), part.values));
  }
  return all;
}

void bind_requirements(py::module_& module) {
  py::class_<Requirements>(module, "Requirements")
      .def(py::init([](std::string json) { return parse_requirements({"", std::move(json)}); }))
      .def("expressions", expressions_of)
      .def("intersection",
           [](Requirements self, const Requirements& other) {
             self.add(other);
             return self;
           })
      .def("conflicts",
           [](const Requirements& self) {
             Strings keys;
             for (const auto& [key, values] : self) {
               if (values.is_empty()) keys.push_back(key);
             }
             return keys;
           })
      .def("matches",
           [](const Requirements& self, const std::map<std::string, std::string>& given) {
             Labels labels;
             for (const auto& [key, value] : given) {
               if (!given.contains(std::string(stable_key(key))) || stable_key(key) == key)
                 labels[stable_key(key)] = value;
             }
             return self.matches(labels);
           })
      .def("describe", [](const Requirements& self) {
        Strings parts;
        for (const auto& [key, values] : self) parts.push_back(describe(key, values));
        return parts;
      });
  module.def("stable_key", [](const std::string& key) { return std::string(stable_key(key)); });
  module.def("known_values", [](const LoadedProblem& loaded, const std::string& key) {
    return known_values(loaded.problem, key);
  });
  module.def("pool_requirements", [](const LoadedProblem& loaded, std::size_t pool) {
    return loaded.problem.pools.at(pool).requirements;
  });
}

// The labels that have one value.
py::dict labels_of(const Requirements& requirements) {
  py::dict labels;
  for (const auto& [key, values] : requirements) {
    if (values.is_finite() && values.listed().size() == 1) labels[lenient(key)] = lenient(values.listed()[0]);
  }
  return labels;
}

py::list offering_rows(const LoadedProblem& loaded, std::size_t pool, const Requirements& labels,
                       CatalogFilter filter) {
  filter.labels.add(labels);
  filter.available_only = true;
  py::list rows;
  const Catalog kept = filter_offerings(loaded.problem.pools.at(pool), std::move(filter));
  for (const InstanceType& type : kept.types) {
    py::list offerings;
    for (const Offering& offering : type.offerings)
      offerings.append(py::make_tuple(labels_of(*offering.requirements), offering.price));
    rows.append(py::make_tuple(lenient(type.name), labels_of(type.labels), quantities_of(type.capacity),
                               quantities_of(type.allocatable), offerings));
  }
  return rows;
}

// That the pool may launch or, with no pool, in any catalog.
bool any_offering(const LoadedProblem& loaded, const Requirements& labels, std::optional<std::size_t> pool) {
  const std::vector<NodePool>& pools = loaded.problem.pools;
  if (pool)
    return !filter_offerings(pools.at(*pool), {.labels = labels, .available_only = true}).types.empty();
  return std::ranges::any_of(pools, [&](const NodePool& other) {
    return !filter_catalog(*other.catalog, {.labels = labels}).types.empty();
  });
}

}  // namespace

void bind_editing(py::module_& module) {
  bind_requirements(module);
  bind_edits(module);
  bind_node_groups(module);
  module.def("offerings_of", offering_rows);
  def_without_gil(module, "any_offering", any_offering);
}

}  // namespace nodesmith::bindings
