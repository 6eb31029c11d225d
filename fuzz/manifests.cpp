// YAML, and every reader of objects behind it.
#include "manifests/manifests.hpp"

#include <algorithm>

#include "document/scalars.hpp"
#include "fuzzing.hpp"

using namespace nodesmith;

namespace {

void expect_printable(std::string_view message) {
  expect(printable(message, message.size()) == message, "a message is UTF-8 with no invisible character");
}

void expect_consistent(const Problem& problem) {
  for (const Pod& pod : problem.pods) {
    expect(pod.shape < problem.shapes.size(), "a pod has a shape");
    expect(pod.is_pending() || pod.node < problem.nodes.size(), "a running pod has a node");
  }
  for (const PodShape& shape : problem.shapes) {
    expect(shape.workload == kNone || shape.workload < problem.workloads.size(), "a workload is listed");
    for (const auto& [name, amount] : shape.requests) expect(amount > 0, "requests are positive");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Source source = Source::of_text("fuzz", std::string(text_of(data, size)));
  const Source config = Source::of_text("config", R"({podTopologySpread: {defaultConstraints: [
      {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}})");
  try {
    const Manifests manifests = read_manifests(
        {&source, 1}, {.scheduler_config = size % 2 == 0 ? std::optional(config) : std::nullopt});
    expect_consistent(manifests.problem);
    for (const Notice& notice : manifests.notices) expect_printable(describe(notice.location, notice.text));
  } catch (const InputError& error) {
    expect(error.location().file == "fuzz" && error.location().line > 0, "an error names its file and line");
    expect_printable(error.what());
  }
  return 0;
}
