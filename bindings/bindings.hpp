#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>
#include <string_view>

#include "base/sorted_map.hpp"
#include "model/resources.hpp"

// The private module `nodesmith._engine`. It only converts values: the public API is the Python package's,
// and logic belongs in the engine. python/nodesmith/_engine.pyi must declare whatever is bound here.
namespace nodesmith::bindings {

namespace py = pybind11;

// For a function that may take long, so that other Python threads, such as the progress bar's, run meanwhile.
// It must touch no Python object.
void def_without_gil(auto& scope, const char* name, auto function, const auto&... extras) {
  scope.def(name, function, extras..., py::call_guard<py::gil_scoped_release>());
}

void bind_loading(py::module_& module);
void bind_solving(py::module_& module);
void bind_placing(py::module_& module);
void bind_reports(py::module_& module);
void bind_consolidating(py::module_& module);
void bind_advising(py::module_& module);
void bind_simulating(py::module_& module);
void bind_catalogs(py::module_& module);
void bind_editing(py::module_& module);
void bind_storing(py::module_& module);

// For text that quotes a path or a broken file, and so need not be UTF-8.
inline py::str lenient(std::string_view text) {
  return py::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

inline py::dict quantities_of(const Resources& resources) {
  py::dict quantities;
  for (const auto& [name, amount] : resources) quantities[lenient(name)] = format_amount(name, amount);
  return quantities;
}

// Passes text to a Python function piece by piece, and lets Ctrl-C end a long write. `write` must outlive it.
inline auto to_python(const py::function& write) {
  return [&write](std::string_view piece) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    write(py::str(piece.data(), piece.size()));
  };
}

// Getters for def_property_readonly.
template <typename Class>
auto leniently(std::string Class::* member) {
  return [member](const Class& self) { return lenient(self.*member); };
}

template <typename Class, typename Value>
auto as_dict(SortedMap<Value> Class::* member) {
  return [member](const Class& self) {
    py::dict entries;
    for (const auto& [key, value] : self.*member) entries[lenient(key)] = value;
    return entries;
  };
}

}  // namespace nodesmith::bindings
