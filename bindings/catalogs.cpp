#include <utility>

#include "bindings.hpp"
#include "catalog/file/export.hpp"
#include "catalog/filter.hpp"
#include "catalog/gce/machine_types.hpp"
#include "loader/load.hpp"
#include "report/catalog_rows.hpp"

namespace nodesmith::bindings {
namespace {

void bind_filter(py::module_& module) {
  py::class_<CatalogFilter>(module, "CatalogFilter")
      .def(py::init())
      .def_readwrite("names", &CatalogFilter::names)
      .def_readwrite("most_price", &CatalogFilter::most_price)
      .def("require_label",
           [](CatalogFilter& self, const std::string& key, std::vector<std::string> values) {
             self.labels.add({std::string(stable_key(key)), Operator::kIn, std::move(values)});
           })
      .def("require_capacity", [](CatalogFilter& self, const std::string& name, Amount least) {
        self.least_capacity[name] = least;
      });
  module.def("parse_amount",
             [](const std::string& resource, const std::string& text) -> std::optional<Amount> {
               const auto quantity = Quantity::parse(text);
               return quantity ? std::optional(amount_of(resource, *quantity)) : std::nullopt;
             });
}

}  // namespace

void bind_catalogs(py::module_& module) {
  bind_filter(module);
  py::class_<CatalogRow>(module, "CatalogRow")
      .def_property_readonly("name", leniently(&CatalogRow::name))
      .def_property_readonly("architecture", leniently(&CatalogRow::architecture))
      .def_property_readonly("capacity", as_dict(&CatalogRow::capacity))
      .def_property_readonly("prices", as_dict(&CatalogRow::prices))
      .def_readonly("estimated", &CatalogRow::estimated);

  py::class_<LoadedCatalog>(module, "Catalog")
      .def_readonly("notices", &LoadedCatalog::notices)
      .def_property_readonly("price_note",
                             [](const LoadedCatalog& self) { return lenient(self.catalog->price_note); })
      .def("rows", [](const LoadedCatalog& self) { return rows_of(*self.catalog); })
      .def("export", [](const LoadedCatalog& self) { return py::bytes(export_catalog(*self.catalog)); })
      .def("filtered", [](const LoadedCatalog& self, const CatalogFilter& filter) {
        return LoadedCatalog{std::make_shared<Catalog>(filter_catalog(*self.catalog, filter)), self.notices};
      });

  module.def("gce_machine_types", [] {
    py::list rows;
    for (const gce::MachineType& type : gce::machine_types())
      rows.append(py::make_tuple(type.name, type.vcpus, type.memory_mib / 1024.0, type.gpu_name, type.gpus,
                                 type.local_ssd_gib));
    return rows;
  });
  module.def("load_built_in_catalog", load_built_in_catalog);
  def_without_gil(module, "load_catalog_file", [](std::string name, std::optional<std::string> text) {
    return load_catalog_file({std::move(name), std::move(text)});
  });
}

}  // namespace nodesmith::bindings
