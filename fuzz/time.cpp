#include "base/time.hpp"

#include <stdexcept>

#include "base/cron.hpp"
#include "fuzzing.hpp"

using namespace nodesmith;
using namespace std::chrono_literals;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = text_of(data, size);
  if (const auto span = parse_duration(text)) {
    const auto rounded = std::chrono::duration_cast<Duration>(*span);
    expect(parse_duration(format_duration(rounded)) == rounded, "a duration reads back");
  }
  // Years are written with four digits only from 1000 to 9999.
  if (const auto time = parse_time(text); time && text[0] > '1' && text[0] < '9')
    expect(parse_time(format_time(*time)) == std::chrono::floor<std::chrono::seconds>(*time),
           "a time reads back");
  try {
    const Schedule schedule(text);
    const auto fires = [&](Duration after, Duration until) {
      return schedule.fires_within(Time(after), Time(until));
    };
    expect(fires(0h, 100h) == (fires(0h, 37h) || fires(37h, 100h)), "a span fires if one of its parts does");
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
