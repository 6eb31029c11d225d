#include <exception>

#include "base/errors.hpp"
#include "bindings.hpp"

namespace nodesmith::bindings {
namespace {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is pybind11's.
void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const SourceLocation& location = error.location();
    const py::object type = py::module_::import("nodesmith._errors").attr("InputError");
    py::set_error(type, type(lenient(error.what()), lenient(location.file), location.line,
                             lenient(location.object), lenient(location.field)));
  } catch (const IllegalDecision& error) {
    py::set_error(py::module_::import("nodesmith._errors").attr("IllegalDecision"), lenient(error.what()));
  } catch (const Interrupted&) {
    py::set_error(PyExc_KeyboardInterrupt, "");
  }
}

}  // namespace
}  // namespace nodesmith::bindings

PYBIND11_MODULE(_engine, module) {
  using namespace nodesmith::bindings;
  module.attr("version") = NODESMITH_VERSION;
  py::register_local_exception_translator(translate);
  bind_loading(module);
  bind_solving(module);
  bind_placing(module);
  bind_reports(module);
  bind_consolidating(module);
  bind_advising(module);
  bind_simulating(module);
  bind_catalogs(module);
  bind_editing(module);
  bind_storing(module);
}
