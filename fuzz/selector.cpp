#include "fuzzing.hpp"
#include "model/device_selector.hpp"
#include "model/nvidia_gpus.hpp"

using namespace nodesmith;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using enum Verdict::Outcome;
  static const auto cards = nvidia_devices("g6.xlarge", 1);
  const std::string expression(text_of(data, size));
  const DeviceSelector selector(expression);
  const Verdict verdict = selector.test(cards->devices.front());
  expect(verdict.message.empty() == (verdict.outcome == kYes || verdict.outcome == kNo),
         "a failure says why");
  expect(selector.complaint().empty() || verdict.outcome == kUnknown, "what cannot be run is not guessed");
  if (!verdict.message.empty()) return 0;
  // The line break ends a comment. The further nesting may pass a limit.
  const Verdict opposite = DeviceSelector("!(" + expression + "\n)").test(cards->devices.front());
  expect(opposite.outcome == kUnknown || opposite.outcome == (verdict.outcome == kYes ? kNo : kYes),
         "`!` inverts it");
  return 0;
}
