#include "bindings.hpp"
#include "loader/edits/state_writer.hpp"
#include "serialize/serialize.hpp"

namespace nodesmith::bindings {
namespace {

py::bytes without_gil(const auto& make_bytes) {
  std::string bytes;
  {
    const py::gil_scoped_release released;
    bytes = make_bytes();
  }
  return bytes;
}

template <typename Value>
void bind_stored(py::module_& module, const char* restorer) {
  module.def("store",
             [](const Value& value) { return without_gil([&] { return serialize::store(value); }); });
  def_without_gil(module, restorer, [](std::string_view bytes, int format) {
    Value value;
    serialize::restore(bytes, format, value);
    return value;
  });
}

}  // namespace

void bind_storing(py::module_& module) {
  module.attr("storage_version") = serialize::kFormatVersion;
  bind_stored<LoadedProblem>(module, "restore_problem");
  bind_stored<Plan>(module, "restore_plan");
  bind_stored<disruption::Consolidation>(module, "restore_consolidation");
  bind_stored<SolveOptions>(module, "restore_options");
  module.def("store_in_format", [](const LoadedProblem& loaded, int format) {
    return without_gil([&] { return serialize::store(loaded, format); });
  });
  module.def("without_secrets", [](const LoadRequest& request) {
    return without_gil([&] { return without_secrets(request.sources); });
  });
}

}  // namespace nodesmith::bindings
